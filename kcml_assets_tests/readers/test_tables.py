"""A file as people save it reads like a clean one, or is refused with the cause."""

import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kcml_assets.errors import InputError
from kcml_assets.readers.profiles import read_profiles
from kcml_assets.readers.tables import read_table

CLEAN = "gene,a,b\nTP53,1.5,-2\nNA,0.25,\n00123,3,4e-1\n"
EXPECTED = pd.DataFrame({"a": [1.5, 0.25, 3], "b": [-2, np.nan, 0.4]}, index=["TP53", "NA", "00123"])
FORMS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "semicolons and decimal points": CLEAN.replace(",", ";").replace("1.5", "1.500"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n,,\n \n"),
    "title": "Screen 4, final\n\n" + CLEAN,
    "padded title": "Screen 4,,\n,,\n" + CLEAN,
    "comments": "# made by a robot, on Monday, twice\n" + CLEAN,
    "separator hint": "sep=,\n" + CLEAN,
    "upper-case header": CLEAN.replace("gene", " GENE "),
    "spaces": CLEAN.replace(",", " , "),
    "empty last column": CLEAN.replace("\n", ",\n"),
    "R's row names": CLEAN.replace("gene,", ""),
    "pandas' row numbers": ",gene,a,b\n0,TP53,1.5,-2\n1,NA,0.25,#N/A\n2,00123,3,0.4\n",
    "numeric metadata": "Entrez ID,gene,a,b,replicate,note\n7157,TP53,1.5,-2,1,x\n1,NA,0.25,inf,2,y\n5,00123,3,.4,1,\n",
    "DepMap's layout": ",TP53 (7157),NA (1),00123 (5)\na,1.5,0.25,3\nb,-2,NA,0.4\n",
}


def profiles(path):
    values = read_profiles(path).values
    return values.set_axis([name.split(" (")[0] for name in values.index]).rename_axis(columns=None)


@pytest.mark.parametrize("form", FORMS)
def test_text_forms(tmp_path, form):
    (tmp_path / "t.csv").write_bytes(FORMS[form].encode())
    pd.testing.assert_frame_equal(profiles(tmp_path / "t.csv"), EXPECTED)


def test_binary_forms_and_gct(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    EXPECTED.to_parquet(tmp_path / "index.parquet")
    EXPECTED.reset_index(names="gene").to_parquet(tmp_path / "column.parquet")
    EXPECTED.to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1, index_label="Gene")
    rows = "TP53\tx\t1.5\t-2\nNA\tx\t0.25\tNaN\n00123\tx\t3\t0.4\n"
    (tmp_path / "2.gct").write_text("#1.2\n3\t2\nName\tDescription\ta\tb\n" + rows)
    (tmp_path / "3.gct").write_text("#1.3\n3\t2\t1\t1\nid\tnote\ta\tb\ndose\tna\t1\t2\n" + rows)
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(profiles(path), EXPECTED, obj=path.name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.25", "low"), "line 3, column 'a': 'low' is not a number"),
        ("\nTitle\n" + CLEAN.replace("\nNA,0.25", "\n\nNA,5%"), "line 6, column 'a': '5%'"),
        (CLEAN.replace("0.25", '"1,250"'), "'1,250' is not a number"),
        ("gene;a\nA;0,5\nB;1.250\nC;0,1\n", "'1.250' is not a number"),
        (
            "gene;a\nA;950\nB;1.250\n",
            "line 3, column 'a': '1.250' may have a decimal point or group thousands",
        ),
        ("gene,a\nA,(0.5)\nB,(0.2)\nC,1\n", "'(0.5)' is not a number"),
        (CLEAN + "KRAS,1\n", "line 5: 2 fields where the table has 3"),
        (CLEAN.replace(",b", ",a"), "more than one column is named 'a'"),
        ("TP53,1.5,2.5\nKRAS,0.5,0.1\n", "the first row holds values"),
        ("gene,a,b\n", "no rows"),
        ("", "empty"),
        ("gene,note\nA,x\n", "no column of numbers"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("NA", "é").encode("cp1252"), "line 3: not UTF-8"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
    ],
)
def test_refusals_name_the_cause(tmp_path, content, message):
    (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(InputError, match=r"t\.csv") as raised:
        read_profiles(tmp_path / "t.csv")
    assert message in str(raised.value)


def test_text_past_the_limit_is_refused_without_being_read_whole(tmp_path, monkeypatch):
    monkeypatch.setattr("kcml_assets.readers.files.MAX_BYTES", 10)
    (tmp_path / "t.csv").write_text(CLEAN)
    (tmp_path / "t.gz").write_bytes(gzip.compress(CLEAN.encode()))
    for path in tmp_path.iterdir():
        with pytest.raises(InputError, match="over the limit"):
            read_table(path)


@given(
    st.lists(
        st.tuples(
            st.text("ab1 ,;\"'=é", min_size=1).map(lambda s: f"g{s}g"),
            st.floats(allow_nan=False, allow_infinity=False),
        ),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(",;\t"),
)
def test_whatever_a_csv_writer_writes_is_read_back(tmp_path_factory, rows, separator):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, delimiter=separator).writerows([("name", "value"), *rows])
    table = read_table(path)
    assert list(zip(table.text("name"), table.numbers(["value"])[:, 0], strict=True)) == rows


@given(st.text('ab1.,;\t"\n #', max_size=60))
def test_any_text_is_a_table_or_a_message(tmp_path_factory, text):
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_text(text)
    try:
        assert read_profiles(path).values.size
    except InputError as error:
        assert "any.csv" in str(error)
