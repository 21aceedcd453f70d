import pytest

from kcml_assets.errors import InputError
from kcml_assets.readers.sirna import read_sirna_library

ONE, TWO = "GAAAUCGGCUGGACAGAUG", "CAACGUAGCUGUCAUCAAC"


def read(tmp_path, text, **options):
    (tmp_path / "library.csv").write_text(text)
    return read_sirna_library(tmp_path / "library.csv", **options)


@pytest.mark.parametrize(
    "text",
    [
        f"gene,sequence\nA,{ONE}\nA,{TWO}\n",
        f"Gene Symbol,siRNA Sequences\nA,{ONE}; {TWO};\n",
        f"symbol,Sequence ID,Sequence 1,Sequence 2\nA,x,{ONE},{TWO}\n",
        f"gene,Sense siRNA\nA,5'-{ONE}dTdT-3'\nA,{TWO.replace('U', 'T').lower()}\n",
    ],
)
def test_every_layout_gives_the_same_library(tmp_path, text):
    assert read(tmp_path, text).to_numpy().tolist() == [["A", ONE], ["A", TWO]]


def test_a_bad_sequence_names_its_line(tmp_path):
    with pytest.raises(InputError, match="line 3, column 'sequence'"):
        read(tmp_path, f"gene,sequence\nA,{ONE}\nB,GAXX\n")


def test_two_strands_need_a_choice(tmp_path):
    text = f"gene,sense,antisense\nA,{ONE},{TWO}\n"
    with pytest.raises(InputError, match="which of the columns"):
        read(tmp_path, text)
    assert read(tmp_path, text, sequence=["antisense"])["sequence"].tolist() == [TWO]


def test_real_libraries(data):
    pools = read_sirna_library(data / "sirna" / "dharmacon_sigenome_pools_idr0030.tsv.gz")
    assert (len(pools), pools.iloc[0].tolist()) == (3129, ["PFKP", ONE])
    genome = read_sirna_library(data / "sirna" / "dharmacon_genomewide_enciphered.tsv.gz", by_id=True)
    assert (len(genome), genome.iloc[0, 0]) == (71_996, "23335")
