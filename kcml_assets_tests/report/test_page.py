"""The report in headless Chromium, against the tables that it is made from."""

import dataclasses

import numpy as np
import pytest

from kcml_assets.report import pack, page
from kcml_assets_tests.edited import (
    FORMULA,
    MARKUP,
    TERM,
    VARIANT,
    candidates,
    edited,
    printed_rows,
    with_hostile_names,
)

FAILED = (
    "INSERT INTO check_results (step, passed, blocking, detail) VALUES ('a/b', false, true, 'It is cut.')"
)
NOTHING_CLASSIFIABLE = (
    "UPDATE term_classifiers SET classifiable = false",
    "UPDATE screen_summary SET n_classifiable = 0, mean_auroc_classifiable = NULL",
)
COHORT = "cohort_.*|logrank_tests|survival_curves|cox_models|subtype_tests|metagene_tests"


def test_the_overview_puts_each_flattering_figure_beside_its_check(reader, demo):
    reader.open(demo)
    assert "simulated demo" in reader.text(".simulated")
    terms = demo.sql(
        "FROM term_classifiers WHERE screen = 'all' AND snapshot = (SELECT max(snapshot) FROM terms)"
    )
    shown = [float(cell) for cell in reader.rows("seen")[0][5:7]]
    means = [terms["test_auroc"].mean(), terms["test_auroc"][terms["classifiable"]].mean()]
    assert shown == pytest.approx(means, abs=1e-3)
    [[_, _, by_count]] = reader.traces("temporal")
    expected = demo.column("SELECT mean_annotation_count_auroc FROM temporal_summary ORDER BY screen, model")
    assert by_count["x"] == pytest.approx(expected, abs=1e-3)
    assert [trace["name"] for trace in reader.traces("baselines")[0]] == ["joint", "kcml"]
    methods = reader.tab.text_content("#methods")
    assert "40 to 200 genes" in methods and "snapshots/2025-01-01/simulated.gaf" in methods


def test_the_changes_since_the_last_snapshot(reader, demo):
    top = demo.sql("FROM predictions WHERE screen = 'all' AND rank <= 20 AND off_target IS NOT TRUE")
    before, now = (
        set(zip(rows["term_id"], rows["gene"], strict=True)) for _, rows in top.groupby("snapshot")
    )
    gained = demo.sql("SELECT term_id, gene FROM annotation_changes WHERE change = 'gained'")
    confirmed = before & set(gained.itertuples(index=False, name=None))
    fused = reader.open(demo).rows("go_changes")[1]
    assert fused[-3:] == [str(len(genes)) for genes in (before, before & now, confirmed)]


def test_a_term_is_found_by_words_and_its_candidates_download(reader, demo, tmp_path, monkeypatch):
    monkeypatch.setattr(pack, "BLOCK_ROWS", 300)  # Several blocks, with more values than one byte numbers.
    reader.open(edited(demo, tmp_path)).search("ASSEMBLY ribos")
    assert not reader.tab.locator(".simulated").count()
    assert {row[0:2] == ["viability", "kcml"] for row in reader.rows("signature")} == {True}
    assert reader.rows("off_target")
    roc = next(trace for trace in reader.traces("rankings")[0] if trace["name"] == "all · joint")
    assert np.trapezoid(roc["y"], roc["x"]) == pytest.approx(float(reader.rows("rankings")[0][4]), abs=0.03)
    for screen, model in (("all", "joint"), ("viability", "kcml")):
        if screen != "all":
            reader.after(
                lambda: reader.tab.get_by_label("Screen and model").select_option(label="viability · kcml")
            )
        saved, expected = reader.download("candidates"), candidates(demo, screen, model)
        assert [row["gene"] for row in saved] == expected["gene"].tolist()
        for name in ("rank", "expected_precision", "precision_low", "precision_high"):
            assert [float(row[name]) for row in saved] == pytest.approx(expected[name].tolist(), abs=5.1e-4)


def test_a_gene_has_the_same_answers_as_in_the_terminal(reader, demo):
    [gene] = demo.column(
        "SELECT gene FROM gene_functions WHERE NOT known AND screen = 'all' GROUP BY ALL ORDER BY count(*) DESC LIMIT 1"
    )
    shown = reader.open(demo).search(gene.lower()).rows("candidates")
    printed = printed_rows(demo.kcml("gene", gene)[1], "Predictions")
    assert len(shown) > 1
    assert [
        [name, share.split()[0], rank, f"{screen}/{model}"] for name, share, rank, *_, screen, model in shown
    ] == [[name, share.split()[0], rank, source] for _, name, share, rank, *_, source in printed]
    [confirmed] = demo.column("SELECT min(gene) FROM confirmed_predictions")
    assert "2025-01-01" in reader.go(gene=confirmed).rows("confirmed")[0]
    assert reader.after(reader.tab.go_back).text("h1") == gene


def test_a_call_that_the_fusion_does_not_make_is_shown_only_on_request(reader, demo):
    called = "SELECT gene FROM gene_functions WHERE NOT known AND screen ="
    gene = demo.column(f"{called} 'viability' AND model = 'kcml' EXCEPT {called} 'all' ORDER BY 1")[0]
    assert "not predicted" in demo.kcml("gene", gene)[1]
    assert reader.open(demo).go(gene=gene).rows("candidates") == []
    reader.tab.get_by_label("Screen and model").select_option("viability · kcml")
    printed = printed_rows(
        demo.kcml("gene", gene, "--screen", "viability", "--model", "kcml")[1], "Predictions"
    )
    assert [row[0] for row in reader.rows("candidates")] == [row[1] for row in printed]


def test_a_variant_has_its_call_blocks_sparkler_and_cells(reader, demo):
    reader.open(demo).search("sim1 a1v")
    call = demo.sql("FROM vip_calls WHERE experiment = 'expression' AND variant = ?", VARIANT).iloc[0]
    assert reader.text(".lede") == f"Gain of function in expression, against SIM1_WT. {call['reason']}"
    [[heatmap]] = reader.traces("similarities")
    between = demo.sql(
        "FROM vip_similarities WHERE experiment = 'expression' AND variant = ? AND block = 'VAR_REF'", VARIANT
    ).pivot(index="i", columns="j", values="r")
    drawn = np.array(heatmap["z"], float)[: len(between), len(between) :]
    np.testing.assert_allclose(drawn, between, atol=0.0051)
    [sparks] = reader.traces("sparkler")
    siblings = demo.column("SELECT variant FROM vip_calls WHERE experiment = 'expression' AND gene = 'SIM1'")
    assert sorted(name for trace in sparks for name in trace.get("text", [])) == sorted(siblings)
    cells, classes = reader.traces("cell_classes")
    assert len(cells[2]["x"]) == demo.column("SELECT count(*) FROM vip_cell_map WHERE allele = ?", VARIANT)[0]
    assert [sum(classes[0]["x"])] == demo.column(
        "SELECT sum(n_cells) FROM vip_cell_classes WHERE variant = ?", VARIANT
    )


def test_a_followed_up_term_has_network_and_cohort_evidence(reader, demo):
    [term] = demo.column("SELECT term_id FROM cohort_gene_sets WHERE model = 'joint'")
    reader.open(demo).go(term=term, screen="viability", model="joint")
    assert {"networks", "patients"} <= set(reader.sections())
    assert [trace.get("name") for trace in reader.traces("survival")[0][2::3]] == [
        "High expression",
        "Low expression",
    ]
    assert (
        reader.tab.get_by_label("Gene set")
        .evaluate("(menu) => menu.selectedOptions[0].text")
        .startswith(f"{term} predicted by viability/joint")
    )


def test_tables_sort_and_grow_and_unknown_names_are_explained(reader, demo):
    reader.open(demo).go(term=TERM)
    reader.tab.locator("#candidates").get_by_text("Show more").click()
    reader.tab.locator("#candidates th").get_by_text("Gene").click()
    assert [row[1] for row in reader.rows("candidates")] == sorted(candidates(demo)["gene"])[:50]
    reader.tab.fill("#search", "no such thing")
    reader.tab.get_by_text("Nothing in this study matches.").wait_for()
    assert "does not have it" in reader.go(gene="ABSENT").text()


def test_users_text_stays_text(reader, demo, tmp_path):
    reader.open(with_hostile_names(demo, tmp_path))
    assert MARKUP in reader.text("#classifiable")
    reader.go(term=TERM).traces("signature")
    assert MARKUP in reader.tab.locator("#signature .ytick").all_text_contents()
    assert reader.download("candidates")[0]["gene"] == f"'{FORMULA}"
    assert reader.after(reader.tab.locator("#candidates td a").first.click).text("h1") == FORMULA
    reader.go(variant=MARKUP).traces("sparkler")
    assert reader.tab.text_content("#sparkler .annotation") == reader.text("h1") == MARKUP
    assert reader.go(set=MARKUP).text("h1") == MARKUP
    assert not reader.tab.locator("img, svg a").count()


@pytest.mark.parametrize(
    ("kept", "sections", "words"),
    [
        ("vip_.*", ["experiments", "unpaired"], "variant calls with an impact"),
        (COHORT, ["patients"], "gene sets tested in patients"),
        ("screen_genes|gene_profiles", ["screens"], "No classifier has been trained"),
        ("nothing", [], "No results have been published yet"),
    ],
    ids=["variants", "cohort", "no models", "only failures"],
)
def test_a_partial_study_has_a_page_of_its_parts(reader, demo, tmp_path, kept, sections, words):
    others = demo.column("SELECT table_name FROM duckdb_tables() WHERE table_name NOT SIMILAR TO ?", kept)
    reader.open(edited(demo, tmp_path, FAILED, emptied="|".join(others)))
    assert [name for name in reader.sections() if name != "methods"] == ["checks", *sections]
    assert words in reader.text() and "It is cut." in reader.text("#checks")


def test_the_page_names_no_patient_and_no_folder_of_an_input(reader, demo, tmp_path):
    dropped = (
        "INSERT INTO left_out VALUES ('patients/cohort', NULL, 'patient', 'Doe', 'Doe has no sample', 1)"
    )
    moved = """UPDATE provenance SET input_files = '{"/home/someone/screen.csv": "0a"}'"""
    methods = reader.open(edited(demo, tmp_path, dropped, moved)).tab.text_content("#methods")
    assert "screen.csv" in methods and "someone" not in methods
    assert "patients/cohort" in methods and "Doe" not in methods


def test_without_a_classifiable_term_the_page_says_so(reader, demo, tmp_path):
    study = edited(demo, tmp_path, *NOTHING_CLASSIFIABLE, emptied=".*predictions|term_candidates|lookalikes")
    assert "No term is classifiable" in reader.open(study).text("#seen")
    assert "cannot classify" in reader.go(term=TERM).text(".lede")
    assert not {"candidates", "signature"} & set(reader.sections())


def test_a_page_that_must_be_cut_says_where(reader, demo, tmp_path, monkeypatch):
    [within] = demo.column(
        "SELECT count(*) FROM latest_predictions WHERE rank <= 7 AND off_target IS NOT TRUE"
    )
    monkeypatch.setattr(page, "BULK", (dataclasses.replace(page.BULK[0], most_rows=within), *page.BULK[1:]))
    reader.open(edited(demo, tmp_path)).go(term=TERM)
    assert "leaves out ranks beyond 7" in reader.text("#candidates")
    assert [row[1] for row in reader.rows("candidates")] == candidates(demo).query("rank <= 7")[
        "gene"
    ].tolist()
