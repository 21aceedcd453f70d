"""Nothing bad gets published, and the cause is named."""

import gzip
import shutil

import duckdb
import pytest

from kcml_assets_tests.studies import NEW, OLD, WORLD

THIRD = "2026-01-01"
DAMAGE = {
    "cut short or damaged": lambda gaf: gzip.compress(gaf)[:900],
    "has shrunk to 5%": lambda gaf: b"".join(gaf.splitlines(keepends=True)[2::20]),
    "an HTML page": lambda gaf: b"<!DOCTYPE html>\n<html><body>503 Service Unavailable</body></html>",
    "another species: taxon 10090": lambda gaf: gaf.replace(b"taxon:9606", b"taxon:10090"),
    "The file is cut short": lambda gaf: gaf[:-40],
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_a_bad_snapshot_is_named_and_changes_no_result(study, cause):
    before = study.results()
    shutil.copytree(study.gaf(NEW).parent, study.gaf(THIRD).parent)
    for snapshot in (NEW, THIRD):
        study.gaf(snapshot).write_bytes(DAMAGE[cause](study.gaf(snapshot).read_bytes()))
    status, printed = study.kcml("run")
    assert (status, printed.count(cause), "Traceback" in printed) == (1, 2, False)
    assert study.results() == before
    assert study.column("SELECT DISTINCT snapshot FROM annotations ORDER BY 1") == [OLD, NEW]
    failures = study.sql("FROM check_results WHERE blocking AND NOT passed ORDER BY snapshot")
    assert failures.snapshot.tolist() == [NEW, THIRD]
    assert all(cause in detail for detail in failures.detail)
    assert cause in study.kcml("status")[1]


def test_shrinkage_can_be_accepted_by_name(study):
    study.gaf(NEW).write_text("".join(study.gaf(NEW).read_text().splitlines(keepends=True)[:250]))
    assert study.kcml("run")[0] == 1
    study.configure(terms={"only": WORLD.term_ids[:4], "accept_shrinkage": [NEW]})
    study.run()
    assert study.column("SELECT count(*) FROM annotations WHERE snapshot = ?", NEW) == [248]
    assert study.column("SELECT count(*) FROM check_results WHERE NOT passed") == [0]


def test_a_bad_screen_and_a_bad_snapshot_hold_up_nothing_else(study):
    before, good = study.results(), (study.folder / "one.csv").read_text()
    (study.folder / "one.csv").write_text(good + "SIM0001,1,2,oops,4,5\n")
    study.gaf(OLD).write_text("<html>")
    study.write_screen("two", seed=9)
    status, printed = study.kcml("run")
    assert status == 1
    assert "one.csv, line 502, column 'c': 'oops' is not a number" in printed
    assert study.column("SELECT DISTINCT screen || snapshot FROM prediction_history ORDER BY 1") == [
        "two" + OLD,
        "two" + NEW,
    ]
    assert study.results() != before


def test_a_screen_that_fails_late_keeps_its_whole_old_state(study):
    """Its new profiles pass their checks, but share no gene with the annotations."""
    study.configure(genes=None)
    study.run()
    before, good = study.results("screen = 'one'"), (study.folder / "one.csv").read_text()
    (study.folder / "one.csv").write_text(good.replace("SIM", "ENSG"))
    study.gaf(NEW).write_text("".join(study.gaf(NEW).read_text().splitlines(keepends=True)[:-1]))
    (annotations,) = study.column("SELECT count(*) FROM annotations")
    status, printed = study.kcml("run")
    assert status == 1
    assert "no gene in common. The screen has ENSG0001" in printed
    assert study.results("screen = 'one'") == before
    assert study.column("SELECT count(*) FROM annotations") == [annotations - 1]

    (study.folder / "one.csv").write_text(good)
    study.run()
    assert study.column("SELECT count(*) FROM check_results WHERE NOT passed") == [0]


def test_a_warning_does_not_block(study):
    with (study.folder / "one.csv").open("a") as file:
        file.writelines(f"UNKNOWN{n},1,2,3,4,5\n" for n in range(100))
    study.run()
    assert study.column("SELECT check_name FROM check_results WHERE NOT passed") == ["genes_well_mapped"]
    assert study.column("SELECT count(*) FROM left_out WHERE reason = 'not in the gene table'") == [100]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"screen": {}}, "unknown key screen. Did you mean screens?"),
        ({"screens": {"one": {"profiles": "absent.csv"}}}, "screens.one.profiles: there is no file"),
        ({"screens": {"one": {"profiles": "one.csv", "gene": "Symbol"}}}, "no column 'Symbol'"),
        ({"screens": {"all": {"profiles": "one.csv"}}}, "'all' is reserved"),
        ({"screens": {"my screen": {"profiles": "one.csv"}}}, "letters, digits and underscores"),
        ({"terms": {"min_genes": "many"}}, "terms.min_genes: Input should be a valid integer"),
        ({"models": "kcml"}, "models: expected a list"),
    ],
)
def test_a_fault_in_the_settings_is_one_message_before_any_work(study, settings, message):
    study.write_screen("two", seed=9)
    study.configure(**settings)
    status, printed = study.kcml("run")
    assert (status, len(printed.splitlines())) == (1, 1)
    assert message in printed


def test_a_newer_format_is_refused(study):
    (file := study.folder / "kcml.duckdb").chmod(0o644)
    with duckdb.connect(file) as db:
        db.execute("UPDATE format_version SET version = 99")
    content = file.read_bytes()
    for status, printed in (study.kcml("run"), study.kcml("sql", "SELECT 1")):
        assert status == 1
        assert "format version 99" in printed
    assert file.read_bytes() == content


def test_a_users_sql_models_are_built_checked_and_dropped(study):
    (models := study.folder / "dbt_like_sql").mkdir()
    (models / "best.sql").write_text(
        "-- Mine.\n{{ config(key='gene') }} SELECT DISTINCT gene FROM {{ ref('term_candidates') }};"
    )
    (models / "counted.sql").write_text("SELECT count(*) AS n FROM {{ ref('best') }} -- all of them")
    assert not study.run()
    counted = study.column("FROM counted")
    assert counted == study.column("SELECT count(DISTINCT gene) FROM term_candidates")

    (models / "best.sql").write_text("{{ config(key='gene') }} SELECT gene FROM {{ ref('predictions') }}")
    (models / "broken.sql").write_text("SELECT absent FROM {{ ref('terms') }}")
    (models / "harmful.sql").write_text("SELECT 1; DROP TABLE terms")
    status, printed = study.kcml("run")
    assert status == 1
    assert all(
        cause in printed for cause in ("(gene) is unique", '"absent" not found', "a model is one SELECT")
    )
    assert study.column("FROM counted") == counted

    shutil.rmtree(models)
    study.run()
    assert "does not exist" in study.kcml("sql", "FROM best")[1]
