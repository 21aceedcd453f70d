"""Variant experiments through `kcml run`."""

import pandas as pd
import pytest

from kcml_assets.demo.variants import DESIGN, TRUTH, write_variants
from kcml_assets.steps.variants import wells as variant_wells
from kcml_assets.tables import published_tables
from kcml_assets.vip.simulate import simulate
from kcml_assets_tests.studies import TinyStudy

WELLS = "data/simulated_variant_wells.parquet"
CALLS = "SELECT * EXCLUDE experiment FROM vip_calls WHERE experiment = ? ORDER BY variant"


def demo_variants(folder):
    (folder / "data").mkdir()
    study, settings = TinyStudy(folder), {}
    write_variants(folder, None, settings)
    study.configure(**settings)
    return study


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = demo_variants(tmp_path_factory.mktemp("variants"))
    study.run()
    return study


def test_every_variant_table_is_filled(study):
    names = [name for name in published_tables() if name.startswith(("vip_", "allele_"))]
    names += ["vip_summary", "vip_calls_per_gene", "vip_calls_by_class", "vip_known_agreement"]
    assert [name for name in names if not study.column(f"SELECT count(*) FROM {name}")[0]] == []


def test_the_planted_calls_come_back(study):
    calls = study.sql(CALLS, "expression").merge(simulate(TRUTH, DESIGN, 0)[1])
    assert (calls["call"] == calls["truth"]).sum() >= len(calls) - 2
    summary = study.sql("SELECT * FROM vip_summary WHERE experiment = 'expression'").iloc[0]
    assert (summary["n_variants"], summary["n_lof"]) == (len(TRUTH) - 1, (calls["call"] == "LOF").sum())
    assert study.column("SELECT held_out_correlation FROM vip_cca WHERE component = 1")[0] > 0.7


def test_only_changed_functions_have_many_cells_of_their_own(study):
    cells = study.sql("FROM vip_cell_classes").merge(simulate(TRUTH, DESIGN, 0)[1])
    counts = cells.groupby(["truth", "cell_class"])["n_cells"].mean()
    assert counts["GOF", "variant"] > 3 * counts["NT", "variant"]
    assert counts["NT", "reference+variant"] > 1.5 * counts["LOF", "reference+variant"]


def test_a_large_untidy_file_gives_the_same_calls(study, tmp_path, monkeypatch):
    monkeypatch.setattr(variant_wells, "MOST_BYTES_PUBLISHED", 0)
    wells = pd.read_parquet(study.folder / WELLS).sample(frac=1, random_state=0)
    wells.rename(columns=str.lower).to_parquet(tmp_path / "wells.parquet", index=False)
    other = TinyStudy(tmp_path)
    other.configure(variants={"orf": {"wells": "wells.parquet", "controls": ["empty"], "spherize": True}})
    assert other.run() == {"orf/calls", "orf/allele_map"}
    pd.testing.assert_frame_equal(other.sql(CALLS, "orf"), study.sql(CALLS, "expression"))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "give one of"),
        ({"wells": WELLS, "spherize": True}, "needs negative `controls`"),
        ({"similarities": WELLS, "similarity": "cosine"}, "does not apply"),
        ({"similarities": WELLS}, "no column 'reference'"),
        ({"wells": WELLS, "allele": "Metadata_Well"}, "no variant has a reference"),
    ],
)
def test_mistakes_are_explained(tmp_path, settings, message):
    study = demo_variants(tmp_path)
    study.configure(variants={"orf": settings})
    status, printed = study.kcml("run")
    assert status != 0
    assert message in printed


def test_three_real_replicates_decide_little(data, tmp_path):
    study, wells = TinyStudy(tmp_path), data / "variants" / "taorf_l1000_wells.csv.gz"
    study.configure(variants={"orf": {"wells": str(wells), "controls": ["EMPTY"], "spherize": True}})
    study.run()
    calls = study.sql(CALLS, "orf")
    assert len(calls) == 33
    assert set(calls.query("n_reference <= 3")["call"]) == {"NI"}
    assert "HRAS_G12V" in study.column("SELECT variant FROM vip_unpaired")
