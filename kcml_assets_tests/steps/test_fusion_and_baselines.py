import shutil

import pandas as pd
import pytest

from kcml_assets.steps import study_steps
from kcml_assets.study.load import load_study
from kcml_assets_tests.studies import OLD, TinyStudy


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two screens that overlap in part, the second with plates, and a third too small to fuse."""
    study = TinyStudy.write(tmp_path_factory.mktemp("study"), ("one", "two", "few"), models=["joint"])
    shutil.rmtree(study.folder / "snapshots" / OLD)
    for name, rows in (("one", slice(400)), ("two", slice(150, 500)), ("few", slice(10))):
        frame = pd.read_csv(study.folder / f"{name}.csv")[rows]
        frame = frame.assign(Metadata_Plate=frame.index // 100) if name == "two" else frame
        frame.to_csv(study.folder / f"{name}.csv", index=False)
    study.run()
    return study


def test_the_fusion_scores_every_gene_and_lists_the_screen_that_it_left_out(study):
    assert study.column("SELECT count(DISTINCT gene) FROM gene_scores WHERE screen = 'all'") == [500]
    assert study.column("SELECT item FROM left_out WHERE step = 'all/genes'") == ["few"]
    carried = "SELECT count(*) FROM fusion_signal WHERE carries_signal GROUP BY source"
    assert study.column(carried) == [3, 3]


def test_baselines_and_their_comparison(study):
    assert study.column("SELECT DISTINCT screen FROM baselines WHERE baseline = 'library_plate'") == ["two"]
    rows = study.sql("FROM model_comparison WHERE screen = 'all'").set_index("rival")
    assert {"random_sets_joint", "som_200", "kmeans_10", "chromosome_position", "correlation"} < set(
        rows.index
    )
    assert rows.loc["chromosome_position", "auroc_gain_low"] > 0
    own = study.column("SELECT avg(test_ap / prevalence) FROM term_classifiers WHERE screen = 'all'")
    assert rows["lift"].tolist() == pytest.approx(own * len(rows))


def test_predictions_have_precision_and_annotated_lookalikes(study):
    observed, expected = study.sql("SELECT avg(known::INT), avg(expected_precision) FROM predictions").iloc[0]
    assert expected == pytest.approx(observed, abs=0.1)
    alike = study.sql(
        """SELECT p.rank, t.gene AS member FROM lookalikes l
        LEFT JOIN predictions p USING (screen, snapshot, model, term_id, gene)
        LEFT JOIN term_genes t ON (t.snapshot, t.term_id, t.gene) = (l.snapshot, l.term_id, l.lookalike)"""
    )
    assert len(alike) > 50
    assert alike.notna().all(axis=None)


def test_a_screen_is_not_fused_with_its_own_subset(tmp_path):
    study = TinyStudy.write(tmp_path, models=["joint"])
    study.configure(screens={"one": {"profiles": "one.csv", "subsets": {"part": ["a", "b"]}}})
    units = {step.unit for step in study_steps(load_study(tmp_path))}
    assert "one_part" in units
    assert "all" not in units
