"""What a run rebuilds, and what it leaves alone."""

import hashlib
import json
import shutil
import subprocess
import sys

from kcml_assets.pipeline import digests
from kcml_assets_tests.studies import NEW, OLD, WORLD, TinyStudy, shuffle_rows


def trained(slots):
    return {slot for slot in slots if "/classifiers@" in slot}


def test_planted_functions_are_found_and_others_are_not(finished):
    found = finished.column("SELECT DISTINCT term_id FROM term_classifiers WHERE classifiable ORDER BY 1")
    assert found == WORLD.term_ids[:3]
    best = finished.sql("FROM term_candidates WHERE rank <= 3")
    real = [
        WORLD.truth[WORLD.term_ids.index(t), WORLD.genes.index(g)]
        for t, g in zip(best.term_id, best.gene, strict=True)
    ]
    assert sum(real) > len(real) / 3  # One unannotated gene in forty has the function.
    assert finished.column("SELECT count(*) FROM gene_scores") == [2 * 2 * 4 * len(WORLD.genes)]
    assert finished.column("SELECT DISTINCT snapshot FROM latest_predictions") == [NEW]


def test_a_copied_study_is_fresh_and_found_so_without_heavy_imports(study):
    before = (study.folder / "kcml.duckdb").stat().st_ino
    code = "import sys; from kcml_assets.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    ran = subprocess.run(
        [sys.executable, "-c", code, "run", study.folder], capture_output=True, text=True, check=True
    )
    assert "up to date" in ran.stderr
    assert not {"dagster", "pandas", "torch", "numba"} & set(ran.stdout.split())
    assert (study.folder / "kcml.duckdb").stat().st_ino == before
    assert study.kcml("status")[1].endswith("0 stale, 0 failed\n")


def test_a_changed_screen_retrains_only_itself_and_keeps_its_history(study):
    old = study.sql("FROM predictions WHERE screen = 'one' ORDER BY ALL")
    other, origin = (
        study.results("screen = 'two'"),
        study.sql("FROM prediction_provenance WHERE screen = 'one'"),
    )
    study.write_screen("one", seed=7)
    assert "stale  one/profiles" in study.kcml("status")[1]
    built = study.run()
    assert trained(built) == {f"one/kcml/classifiers@{OLD}", f"one/kcml/classifiers@{NEW}"}
    assert not any(slot.startswith(("two/", "go/")) for slot in built)
    assert study.results("screen = 'two'") == other
    history = study.sql("FROM prediction_history ORDER BY ALL")
    assert history[old.columns].equals(old)
    assert set(history.build) == set(origin.build)
    assert set(history.retired_because) == {"replaced"}


def test_removing_a_screen_and_a_snapshot_keeps_their_predictions(study):
    (total,) = study.column("SELECT count(*) FROM predictions")
    study.configure(screens={"one": {"profiles": "one.csv"}})
    shutil.rmtree(study.gaf(OLD).parent)
    assert not trained(study.run())
    assert study.sql("SELECT DISTINCT screen, snapshot FROM gene_scores").to_numpy().tolist() == [
        ["one", NEW]
    ]
    assert study.column(
        "SELECT count(*) FROM (FROM predictions UNION ALL BY NAME FROM prediction_history)"
    ) == [total]
    assert study.column("SELECT DISTINCT retired_because FROM prediction_history") == ["removed"]

    history = study.sql("FROM prediction_history ORDER BY ALL")
    shutil.rmtree(study.folder / ".kcml")
    study.run()
    assert study.sql("FROM prediction_history ORDER BY ALL").equals(history)
    assert not list(study.folder.glob("kcml.edited*"))


def test_a_new_gene_table_refreshes_only_the_newest_snapshot_unless_asked(study):
    graded = study.results()["temporal_validation"]
    table = study.folder / "data" / "simulated_genes.tsv"
    header, *rows = table.read_text().splitlines()
    renamed = [row.replace("\tSIM", "\tSIMX") + "\t" + row.split("\t")[1] for row in rows]
    table.write_text("\n".join([header + "\tprev_symbol", *renamed]))
    assert all(slot.endswith(NEW) for slot in trained(study.run()))
    prefixes = "SELECT DISTINCT snapshot || left(gene, 4) FROM predictions ORDER BY 1"
    assert study.column(prefixes) == [OLD + "SIM0", NEW + "SIMX"]
    assert study.results()["temporal_validation"] == graded
    assert all(slot.endswith(OLD) for slot in trained(study.run("--all-snapshots")))
    assert study.column(prefixes) == [OLD + "SIMX", NEW + "SIMX"]


def test_new_code_refreshes_only_the_newest_snapshot(study, monkeypatch):
    source = digests._source
    edited = ".classifiers.kcml.smo"
    monkeypatch.setattr(
        digests, "_source", lambda module: ("edited", []) if module == edited else source(module)
    )
    monkeypatch.setattr(digests, "_module_digest", digests._module_digest.__wrapped__)
    built = study.run()
    assert trained(built) == {f"one/kcml/classifiers@{NEW}", f"two/kcml/classifiers@{NEW}"}
    assert not any(slot.startswith("go/") for slot in built)


def test_tables_do_not_depend_on_row_order_workers_or_the_order_of_arrival(finished, tmp_path):
    study = TinyStudy.write(tmp_path / "study", screens=("one",), compute={"workers": 1})
    shuffle_rows(study.folder / "one.csv", 1)
    shuffle_rows(study.gaf(NEW), 2)
    shutil.move(study.gaf(OLD).parent, tmp_path)
    study.run()
    shutil.move(tmp_path / OLD, study.folder / "snapshots")
    assert trained(study.run()) == {f"one/kcml/classifiers@{OLD}"}
    assert study.results() == finished.results("screen = 'one'")


def test_a_third_snapshot_rewrites_nothing_and_rests_the_oldest_scores(study):
    graded = study.sql("FROM temporal_validation ORDER BY ALL")
    shutil.copytree(study.gaf(NEW).parent, study.folder / "snapshots" / "2026-01-01")
    assert all(slot.endswith("2026-01-01") for slot in study.run() if "@" in slot)
    assert study.sql("FROM temporal_validation WHERE validated_on = ? ORDER BY ALL", NEW).equals(graded)
    pairs = study.sql(
        "SELECT trained_on, sum(n_new) AS n FROM temporal_validation WHERE validated_on > ? GROUP BY 1", NEW
    )
    assert dict(zip(pairs.trained_on, pairs.n, strict=True)) == {OLD: graded.n_new.sum(), NEW: 0}
    assert study.column("SELECT DISTINCT snapshot FROM gene_scores ORDER BY 1") == [NEW, "2026-01-01"]
    assert study.column("SELECT count(*) FROM prediction_history") == [0]


def test_confirmed_and_changed_predictions_agree_with_the_tables_they_come_from(finished):
    recovered = finished.column("SELECT sum(n_recovered) FROM temporal_validation")
    assert finished.column("SELECT count(*) FROM confirmed_predictions") == recovered != [0]
    old, new = (
        set(finished.column("SELECT screen || term_id || gene FROM predictions WHERE snapshot = ?", s))
        for s in (OLD, NEW)
    )
    changes = "SELECT screen || term_id || gene FROM prediction_changes WHERE change = ?"
    assert set(finished.column(changes, "appeared")) == new - old
    assert set(finished.column(changes, "went away")) == old - new


def test_provenance_names_the_files_settings_and_run(finished):
    row = finished.sql("FROM prediction_provenance WHERE screen = 'one' AND snapshot = ?", OLD).iloc[0]
    files = json.loads(row.input_files)
    assert set(files) == {
        "one.csv",
        "data/simulated_genes.tsv",
        *(f"snapshots/{OLD}/simulated.{end}" for end in ("gaf", "obo")),
    }
    assert files["one.csv"] == hashlib.sha256((finished.folder / "one.csv").read_bytes()).hexdigest()
    assert json.loads(row.settings)["go/terms"]["only"] == WORLD.term_ids[:4]
    assert len(row.run_id) == 36


def test_an_unchanged_file_is_not_hashed_again(tmp_path, monkeypatch):
    (file := tmp_path / "large").write_text("one")
    first = digests.FileHashes(tmp_path / "cache").of([file])
    monkeypatch.setattr(digests, "_sha256", lambda path: "read again")
    assert digests.FileHashes(tmp_path / "cache").of([file]) == first
    file.write_text("three")
    assert digests.FileHashes(tmp_path / "cache").of([file]) == ["read again"]
