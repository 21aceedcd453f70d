import numpy as np
import pandas as pd
import pytest

from kcml_assets.errors import InputError
from kcml_assets.readers.variants import read_gene_classes, read_known_alleles, read_pairs, read_similarities
from kcml_assets.vip.agreement import gene_classes
from kcml_assets.vip.pairing import genes_of, name_alleles, pair_alleles
from kcml_assets.vip.similarity import Pair, block_table

PAIR = Pair(
    "K_p.G12V", "K_WT", np.corrcoef(np.random.default_rng(0).random((14, 9))), 11, np.r_[:11, :3], np.r_[:14]
)


def paired(alleles, given=None):
    pairs, unpaired = pair_alleles(genes_of(alleles), given)
    return dict(zip(pairs["variant"], pairs["reference"], strict=True)), unpaired["variant"].tolist()


@pytest.mark.parametrize(
    ("variant", "references", "expected"),
    [
        ("KRAS_p.G12V", ["KRAS"], "KRAS"),
        ("KRAS_p.G12V", ["KRAS", "KRAS_WT"], "KRAS_WT"),
        ("KRAS_p.G12V", ["KRAS_WT.o", "KRAS_WT.c.2", "KRAS_WT.c"], "KRAS_WT.c"),
        ("KRAS_p.G12V.o", ["KRAS_WT.o", "KRAS_WT.c"], "KRAS_WT.o"),
        ("KRAS G12V", ["kras wt"], "kras wt"),
        ("KRAS-G12V", ["KRAS-WT"], "KRAS-WT"),
        ("NKX2-1_p.A3V", ["NKX2-1_WT.o", "NKX2-5_WT.c"], "NKX2-1_WT.o"),
        ("H2-D1_p.A3V", ["H2-D1"], "H2-D1"),
        ("C4B_2_p.A3V", ["C4B_WT", "C4B_1_WT", "C4B_2_WT"], "C4B_2_WT"),
        ("WT1_p.R394W", ["WT1"], "WT1"),
    ],
)
def test_references_are_found_by_name(variant, references, expected):
    assert paired([variant, *references]) == ({variant: expected}, [])


def test_a_gene_does_not_borrow_a_longer_genes_reference():
    assert paired(["RAF1_p.L613V", "BRAF1_WT", "RAF11_WT"]) == ({}, ["RAF1_p.L613V"])


def test_a_pairs_file_overrides_names_and_its_absentees_are_listed():
    given = {"A_x": "B_parent", "A_y": "gone", "A_z": "A_WT"}
    assert paired(["A_WT", "A_w", "A_x", "A_y", "B_parent"], given) == (
        {"A_w": "A_WT", "A_x": "B_parent"},
        ["A_y", "A_z"],
    )


def test_a_negative_control_is_no_reference():
    pairs, unpaired = pair_alleles(genes_of(["A_WT", "A_x", "no_virus"]), controls=["A_WT", "no_virus"])
    assert pairs.empty
    assert "take it out of `controls`" in unpaired["reason"].item()


def test_bare_allele_names_get_their_gene():
    wells = pd.DataFrame(
        [
            ("WT", "A", False),
            ("WT", "B", False),
            ("G2V", "B", False),
            ("C_p.G2V", None, False),
            (None, None, True),
        ],
        columns=["perturbation", "gene", "control"],
    )
    named = name_alleles(wells)
    assert named["allele"].tolist() == ["A_WT", "B_WT", "B_G2V", "C_p.G2V", "negative controls"]
    assert named["gene"].tolist()[:4] == ["A", "B", "B", "C"]


def written(tmp_path, rows):
    rows.to_csv(tmp_path / "file.csv", index=False)
    return tmp_path / "file.csv"


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: rows.sample(frac=1, random_state=0).rename(columns=str.upper),
        lambda rows: rows.query("block == 'VAR_REF' or i < j"),
        lambda rows: rows.assign(i=rows["i"] + 1, j=rows["j"] + 1),
    ],
)
def test_similarities_are_read_in_any_order_numbering_or_triangle(tmp_path, change):
    (pair,) = read_similarities(written(tmp_path, change(block_table([PAIR]))))
    np.testing.assert_allclose(pair.similarity, PAIR.similarity)
    assert (pair.n_reference, pair.plates.tolist()) == (11, PAIR.plates.tolist())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.drop(index=122), "no VAR_REF row with i = 0 and j = 1"),
        (lambda rows: rows.query("block == 'REF_REF'"), "lacks a block"),
        (lambda rows: rows.assign(r=rows["r"].mask(rows.index == 3)), "line 5.*from -1 to 1"),
        (lambda rows: rows.assign(r=rows["r"].mask(rows.index == 3, 0.999)), "different similarity"),
        (lambda rows: rows.replace({"VAR_VAR": "MUT"}), "must be one of"),
        (
            lambda rows: rows.assign(reference=rows["reference"].mask(rows.index == 9, "X")),
            "line 11.*Keep one",
        ),
    ],
)
def test_faulty_similarities_are_named(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        read_similarities(written(tmp_path, change(block_table([PAIR]))))


def test_faulty_lists_are_named(tmp_path):
    with pytest.raises(InputError, match="own reference"):
        read_pairs(written(tmp_path, pd.DataFrame({"variant": ["A"], "reference": ["A"]})))
    with pytest.raises(InputError, match=r"line 3.*GOF, LOF"):
        read_known_alleles(
            written(tmp_path, pd.DataFrame({"allele": ["A", "B"], "call": ["neutral", "bad"]}))
        )


def test_classes_are_found_by_gene_or_allele(tmp_path):
    listed = pd.DataFrame({"gene": ["kras", "TP53_WT"], "class": ["ONC", "Tumour suppressor"]})
    calls = pd.DataFrame({"gene": ["KRAS", "TP53", "X"]}).assign(
        variant="v", reference=lambda c: c["gene"] + "_WT"
    )
    classes = gene_classes(calls, read_gene_classes(written(tmp_path, listed)))
    assert classes.fillna("").tolist() == ["oncogene", "suppressor", ""]
