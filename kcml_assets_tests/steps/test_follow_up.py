import shutil
from xml.etree.ElementTree import parse

import pandas as pd
import pytest
import yaml

from benchmarks.biology import FIBROBLAST, TCGA, Built, cohort
from kcml_assets.demo.follow_up import SEED, write_follow_up
from kcml_assets.steps import study_steps
from kcml_assets.study.load import load_study
from kcml_assets.tables import cohorts, follow_up, interpretation, published_tables
from kcml_assets_tests.studies import OLD, WORLD, TinyStudy

TERM = WORLD.term_ids[0]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Two screens and their fusion. Only `viability` has a library, and the first term's genes share a seed."""
    study = TinyStudy.write(
        tmp_path_factory.mktemp("study"), ("viability", "other"), models=["kcml", "joint"]
    )
    shutil.rmtree(study.folder / "snapshots" / OLD)
    settings = yaml.safe_load((study.folder / "kcml.yaml").read_text())
    write_follow_up(study.folder, WORLD, settings)
    settings["follow_up"] = {
        "screens": ["viability", "all"],
        "terms": [WORLD.term_names[0].upper(), "absent"],
    }
    settings["cohorts"]["patients"] |= {"strata": "subtype", "genes": WORLD.genes[0]}
    study.configure(**settings)
    study.run()
    return study


def test_every_table_has_rows(study):
    modules = (follow_up, interpretation, cohorts)
    ours = [
        name for name, table in published_tables().items() if any(table in vars(m).values() for m in modules)
    ]
    assert len(ours) > 20
    assert [name for name in ours if not study.column(f"SELECT count(*) FROM {name}")[0]] == []


def test_the_planted_seed_is_flagged_where_a_library_applies(study):
    assert set(study.column("SELECT seed FROM seed_effects WHERE term_id = ?", TERM)) == {SEED}
    flagged = "SELECT DISTINCT screen FROM predictions WHERE off_target ORDER BY ALL"
    assert study.column(flagged) == ["all", "viability"]
    assert study.column("SELECT DISTINCT screen FROM predictions WHERE off_target IS NULL") == ["other"]
    carriers = set(study.column("SELECT gene FROM sirna_seeds WHERE seed = ?", SEED))
    assert (
        set(study.column("SELECT gene FROM predictions WHERE off_target AND term_id = ?", TERM)) <= carriers
    )


def test_later_analyses_leave_flagged_calls_out(study):
    counts = study.sql(
        """SELECT n_new, count(*) FILTER (NOT off_target) AS kept, count(*) AS called
        FROM network_enrichment JOIN predictions USING (screen, snapshot, model, term_id)
        WHERE NOT known GROUP BY screen, model, term_id, n_new"""
    )
    assert (counts["n_new"] == counts["kept"]).all()
    assert (counts["kept"] < counts["called"]).any()


def test_each_term_finds_its_own_pathway(study):
    best = study.sql(
        """SELECT term_name, arg_min(pathway, p_value) AS pathway
        FROM pathway_enrichment JOIN terms USING (snapshot, term_id) WHERE screen = 'all' GROUP BY ALL"""
    )
    assert len(best) == 3
    assert (best["pathway"] == best["term_name"] + " pathway").all()


def test_views_are_of_the_listed_terms(study):
    for table in ("multiscale_views", "subphenotype_embeddings", "cohort_gene_sets"):
        assert study.column(f"SELECT DISTINCT term_id FROM {table} WHERE term_id IS NOT NULL") == [TERM]
    fused = study.column("SELECT feature FROM classifier_features WHERE screen = 'all'")
    assert {feature.split("/")[0] for feature in fused} == {"viability", "other"}
    also_in = "SELECT also_in FROM term_coverage WHERE screen = 'all' AND term_id = ?"
    assert study.column(also_in, TERM) == ["other, viability"]


def test_the_term_network_is_exported(study):
    exported = parse(study.folder / "exports" / "all" / "joint" / "term_network.graphml")
    links = study.column("SELECT count(*) FROM term_network WHERE screen = 'all'")[0]
    assert (len(exported.findall(".//{*}node")), len(exported.findall(".//{*}edge"))) == (3, links)


def test_the_cohort_finds_the_planted_set_and_not_the_noise(study):
    for table in ("metagene_tests", "logrank_tests", "cox_models", "subtype_tests"):
        found = set(study.column(f"SELECT gene_set FROM {table} WHERE q_value <= 0.05"))
        assert found & {"simulated stroma", "simulated noise"} == {"simulated stroma"}, table


def test_an_analysis_without_its_input_is_absent(tmp_path):
    steps = study_steps(load_study(TinyStudy.write(tmp_path, follow_up={}).folder))
    names = {table.name for step in steps for table in step.tables}
    assert "term_network" in names
    assert not names & {"seed_effects", "network_enrichment", "pathway_enrichment", "metagene_tests"}


def cohort_alone(folder, **changes):
    folder.mkdir(exist_ok=True)
    (folder / "kcml.yaml").write_text(yaml.safe_dump({"cohorts": {"tcga": TCGA | changes}}))
    return Built(folder)


@pytest.fixture(scope="module")
def tcga(data, tmp_path_factory):
    return cohort_alone(tmp_path_factory.mktemp("tcga"), permutations=100)


def test_the_colorectal_cohort(tcga):
    figures = cohort(tcga).set_index("Figure")
    assert figures["kcml"].tolist() == pytest.approx(figures["statsmodels"].tolist(), rel=1e-4)
    assert figures.loc["Cox p-value, stage, with age", "kcml"] < 1e-5
    subtypes = tcga("tcga/cohort", "subtype_tests").set_index("gene_set")
    assert subtypes.loc[FIBROBLAST, ["highest_in", "n_patients"]].tolist() == ["CMS4", 250]
    assert tcga("tcga/cohort", "left_out")["reason"].eq("no expression sample").sum() == 629 - 314
    reasons = tcga("tcga/cohort", "metagene_tests").set_index("gene_set")["reason"]
    assert reasons["WNT_KCML_paper"] == "none of its genes is measured"


def test_shuffled_transposed_barcodes_give_the_same_tables(tcga, tmp_path):
    expression = pd.read_csv(TCGA["expression"], index_col=0).sample(frac=1, random_state=0)
    normal = expression[:3].rename(lambda patient: f"{patient}-11A") + 5
    samples = pd.concat([normal, expression.rename(lambda patient: f"{patient}-01A-11R")])
    samples.T[::-1].to_csv(tmp_path / "samples.tsv", sep="\t", index_label="gene")
    again = cohort_alone(tmp_path, expression="samples.tsv", permutations=100)
    for table in ("subtype_tests", "logrank_tests", "cox_models", "metagene_tests", "signature_correlations"):
        pd.testing.assert_frame_equal(again("tcga/cohort", table), tcga("tcga/cohort", table))
    assert again("tcga/cohort", "left_out")["reason"].eq("not a tumour sample").sum() == 3
