import pytest

from kcml_assets.genes import GeneTable

TABLE = """hgnc_id\tsymbol\tprev_symbol\tentrez_id\tensembl_gene_id\tuniprot_ids
HGNC:1\tAPC\t\t324\tENSG01\tP25054
HGNC:2\tSEPTIN2\tSEPT2|NEDD5\t4735\t\t
HGNC:3\tMARCHF1\tMARCH1\t\t\t
HGNC:4\tMTARC1\tMARC1|APC\t\t\t
HGNC:5\tXK\tNA\t\t\t
"""


@pytest.fixture
def genes(tmp_path):
    (tmp_path / "hgnc.txt").write_text(TABLE)
    return GeneTable(tmp_path / "hgnc.txt")


def test_every_kind_of_identifier_finds_its_gene(genes):
    apc = ["APC", "'APC'", "apc ", "324", "324.0", "ENSG01.12", "P25054-2", "HGNC:1", "OLD (324)"]
    assert set(genes.resolve(apc)["gene"]) == {"APC"}
    assert set(genes.resolve(["SEPT2", "2-Sep", "Sep-02", "2024-09-02", "NEDD5"])["gene_id"]) == {"HGNC:2"}


def test_the_rest_say_why_not(genes):
    assert genes.resolve(["1-Mar", "MDM2&MDM4", "NA", "", "NOPE"])["reason"].tolist() == [
        "ambiguous: MARCHF1 or MTARC1",
        "a group of genes",
        "ambiguous: a missing value, or XK",
        "blank identifier",
        "not in the gene table",
    ]


def test_a_spreadsheets_total_row_is_never_a_gene():
    assert GeneTable().resolve(["Total", "two\nlines"])["gene"].isna().all()


def test_without_a_table_identifiers_match_as_typed():
    assert GeneTable().resolve(["'dl' ", "Dl", "NA", "A1BG (1)"])["gene"].tolist() == [
        "dl",
        "Dl",
        "NA",
        "A1BG",
    ]
