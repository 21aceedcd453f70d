from functools import partial

import pandas as pd
import pytest

from kcml_assets_tests.edited import FORMULA, TERM, candidates, edited, with_hostile_names

READERS = {"csv": pd.read_csv, "xlsx": partial(pd.read_excel, engine="openpyxl"), "parquet": pd.read_parquet}


def exported(study, path, *options):
    status, printed = study.kcml("export", "-o", path, *options)
    assert status == 0, printed
    if path.suffix == ".gmt":
        return {
            name: genes for name, _, *genes in (line.split("\t") for line in path.read_text().splitlines())
        }
    return READERS[path.suffix[1:]](path)


@pytest.mark.parametrize("ending", READERS)
def test_the_default_is_each_terms_best_fused_candidates(demo, tmp_path, ending):
    rows = exported(demo, tmp_path / f"list.{ending}")
    assert set(rows["term_id"]) == set(demo.column("SELECT term_id FROM term_candidates"))
    assert rows.groupby("term_id")[["screen", "model"]].nunique().eq(1).all(axis=None)
    assert rows.drop_duplicates("term_id")["expected_precision"].is_monotonic_decreasing
    columns = [
        "gene",
        "rank",
        "score",
        "expected_precision",
        "precision_low",
        "precision_high",
        "screen",
        "model",
    ]
    pd.testing.assert_frame_equal(
        rows.loc[rows["term_id"] == TERM, columns].reset_index(drop=True),
        candidates(demo).head(50)[columns].reset_index(drop=True),
        check_dtype=False,
    )


@pytest.mark.parametrize("top", [3, 0])
def test_filters_choose_the_term_screen_and_model(demo, tmp_path, top):
    options = ["--term", "ribosome", "--screen", "Viability", "--model", "kcml", "--top", top]
    expected = candidates(demo, "viability", "kcml")["gene"].tolist()
    assert exported(demo, tmp_path / "sets.gmt", *options) == {TERM: expected[: top or None]}


def test_any_table_is_filtered_and_gmt_keeps_its_sets_apart(demo, tmp_path):
    options = ["--table", "Predictions", "--term", TERM, "--screen", "ALL"]
    expected = demo.sql("FROM predictions WHERE term_id = ? AND screen = 'all'", TERM)
    assert exported(demo, tmp_path / "rows.parquet", *options)["gene"].tolist() == expected["gene"].tolist()
    sets = exported(demo, tmp_path / "sets.gmt", *options)
    assert {name: set(genes) for name, genes in sets.items()} == {
        f"{TERM}|all|joint|{snapshot}": set(rows["gene"]) for snapshot, rows in expected.groupby("snapshot")
    }


def test_with_no_options_the_list_goes_to_exports_and_a_formula_is_inert(demo, tmp_path):
    status, printed = with_hostile_names(demo, tmp_path).kcml("export")
    path = tmp_path / "exports" / "candidates.csv"
    assert status == 0 and str(path) in printed
    assert f"'{FORMULA}" in set(pd.read_csv(path)["gene"])


def test_an_empty_list_is_explained(demo, tmp_path):
    assert "Wrote no candidates" in edited(demo, tmp_path, emptied="predictions").kcml("export")[1]
    assert "No classifier" in edited(demo, tmp_path, emptied="term_classifiers").kcml("export")[1]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("out.pdf", [], "end the name in"),
        ("out.csv", ["--table", "vip_call"], "Did you mean vip_calls?"),
        ("out.csv", ["--table", "vip_calls", "--screen", "all"], "has no column screen"),
        ("out.csv", ["--table", "predictions", "--model", "svm"], "It has: joint, kcml"),
        ("out.csv", ["--table", "predictions", "--top", "3"], "only to the candidate list"),
        ("out.csv", ["--screen", "all", "--model", "kcml"], "Nothing was trained for 'all/kcml'"),
        ("out.gmt", ["--table", "screen_summary"], "GMT needs the column gene"),
    ],
)
def test_a_refusal_names_the_cure_and_writes_nothing(demo, tmp_path, name, options, words):
    status, printed = demo.kcml("export", "-o", tmp_path / name, *options)
    assert status == 1 and words in printed
    assert not list(tmp_path.iterdir())
