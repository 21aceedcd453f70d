import numpy as np
import pytest

from kcml_assets.errors import InputError
from kcml_assets.readers.cohorts import Clinical, read_expression
from kcml_assets.readers.gene_lists import read_gene_list, read_gene_sets


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        "patient,TP53,MYC\n007,1,2\n008,3,4\n",
        ",007,008\nTP53,1,3\nMYC,2,4\n",
        "Hugo_Symbol,Entrez_Gene_Id,007,008\nTP53,7157,1,3\nMYC,4609,2,4\n",
    ],
)
def test_patients_may_be_in_rows_or_columns(file, text):
    expression = read_expression(file(text), {"007", "008"}.__contains__)
    assert expression.to_dict("index") == {"007": {"TP53": 1, "MYC": 2}, "008": {"TP53": 3, "MYC": 4}}


def test_no_patient_in_common_shows_identifiers(file):
    with pytest.raises(InputError, match="named like \\['p1'\\]"):
        read_expression(file("patient,TP53\np1,1\n"), lambda name: False)


def test_clinical_values(file):
    clinical = Clinical(
        file("id;status;age;site\na;1:DECEASED;61,5;left\nb;Alive;[Not Available];NA\nc;;70;right\n")
    )
    np.testing.assert_array_equal(clinical.events("status"), [1, 0, np.nan])
    np.testing.assert_array_equal(clinical.covariate("age"), [61.5, np.nan, 70])
    assert clinical.covariate("site").isna().tolist() == [False, True, False]


def test_events_coded_one_and_two_are_refused(file):
    with pytest.raises(InputError, match="line 3, column 'status'"):
        Clinical(file("patient,status\na,1\nb,2\n")).events("status")


def test_a_repeated_patient_is_refused(file):
    with pytest.raises(InputError, match=r"line 3.*earlier row"):
        Clinical(file("patient,status\na,1\nA,0\n"))


def test_gene_sets_and_lists(file):
    as_table, as_gmt = file("signature,gene,entrez\nS,TP53,7157\n"), file("S\t\tTP53\n", "sets.gmt")
    assert read_gene_sets(as_table).equals(read_gene_sets(as_gmt))
    assert (
        read_gene_list(file("TP53\nMYC\n")) == read_gene_list(file("symbol\nTP53\nMYC\n")) == ["TP53", "MYC"]
    )
