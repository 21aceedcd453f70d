import pytest

from kcml_assets.errors import InputError
from kcml_assets.readers.networks import read_network


def pairs(tmp_path, text, name="network.tsv", **options):
    (tmp_path / name).write_text(text)
    return read_network(tmp_path / name, **options).pairs.to_numpy().tolist()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("bare.tsv", "TP53\tMDM2\nTP53\tNA\n"),
        ("blank_first.csv", "\nTP53,MDM2\nTP53,NA\n"),
        ("named.csv", "id,Source,Target,weight\n1,TP53,MDM2,3\n2,TP53,NA,1\n"),
        ("weighted.tsv", "TP53\tMDM2\t0.9\nTP53\tNA\t0.8\n"),
        ("cytoscape.sif", "TP53 pp MDM2 NA\nLONER\n"),
        (
            "commons.txt",
            "TP53\tinteracts-with\tMDM2\nTP53\tin-complex-with\tNA\nCHEBI:1\tchemical-affects\tTP53\n",
        ),
    ],
)
def test_every_layout_gives_the_same_pairs(tmp_path, name, text):
    assert pairs(tmp_path, text, name) == [["TP53", "MDM2"], ["TP53", "NA"]]


def test_hyphenated_genes_are_not_kinds_of_interaction(tmp_path):
    assert pairs(tmp_path, "B2M\tHLA-A\t0.9\nB2M\tHLA-B\t0.9\n") == [["B2M", "HLA-A"], ["B2M", "HLA-B"]]


def test_a_score_filter_that_keeps_nothing_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"the highest is 0\.9"):
        pairs(tmp_path, "node1,node2,combined_score\nA,B,0.9\n", min_score=700)


def test_string_links_are_named_and_filtered(data):
    folder = data / "format_samples"
    links, info = (
        folder / "9606.protein.links.detailed.v11.0.random10k.txt.gz",
        folder / "9606.protein.info.v12.0.3cols.txt.gz",
    )
    network = read_network(links, info)
    assert network.pairs.iloc[0].tolist() == ["XPO4", "THOC1"]
    counted = network.left_out.groupby("kind")["n_rows"].sum()
    assert 0 <= len(network.pairs) + counted.sum() - 10_000 < counted["protein"]
    assert len(read_network(links, info, score="experimental").pairs) < len(network.pairs)
    assert (
        len(read_network(folder / "9606.protein.links.full.v11.0.head.txt.gz", info, min_score=0).pairs) > 5
    )
    with pytest.raises(InputError, match=r"protein\.info"):
        read_network(links)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("format_samples/pathwaycommons_tca_cycle.sif", 24),
        ("format_samples/pathwaycommons_v8_extended_sif.txt.gz", 250),
        ("networks/string_v12_score800.tsv.gz", 156_186),
    ],
)
def test_real_files_reconcile(data, name, rows):
    network = read_network(data / name)
    assert len(network.pairs) + network.left_out["n_rows"].sum() == rows
