import subprocess
import sys

import pytest

from kcml_assets.terminal import printer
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


@pytest.fixture(scope="module")
def renamed(demo, tmp_path_factory):
    return edited(
        demo,
        tmp_path_factory.mktemp("renamed"),
        f"INSERT INTO term_members SELECT max(snapshot), '{TERM}', 'GO:1', 'Subunit joining', 50, 0.8 FROM terms",
        "INSERT INTO ontology_terms SELECT max(snapshot), 'GO:2', 'ribosome', 'CC' FROM terms",
        """
        INSERT INTO gene_mapping BY NAME
        FROM (VALUES ('OLD1', 'SIM0001', 'HGNC:1'), ('SIM0002', 'SIM0001', 'HGNC:1')) AS _(symbol, gene, gene_id)
        """,
    )


@pytest.mark.parametrize(
    ("options", "screen", "model"),
    [
        ([], "all", "joint"),
        (["--screen", "VIABILITY"], "viability", "joint"),
        (["--model", "kcml"], "viability", "kcml"),
    ],
)
def test_a_terms_candidates_come_from_the_first_model_that_fits_the_options(demo, options, screen, model):
    status, printed = demo.kcml("term", TERM, "--top", 20, *options)
    best = candidates(demo, screen, model).head(20)
    assert status == 0
    assert [row[1] for row in printed_rows(printed, "Predictions")] == best["gene"].tolist()
    expected = float(printed.split("expected precision of ")[1].split("%")[0])
    assert expected == pytest.approx(100 * best["expected_precision"].mean(), abs=0.051)
    assert {row[0] for row in printed_rows(printed, "Feature signature")} == {"viability/kcml"}


def test_a_term_that_the_fusion_misses_falls_to_a_screen_that_sees_it(demo, tmp_path):
    study = edited(demo, tmp_path, "UPDATE term_classifiers SET classifiable = false WHERE screen = 'all'")
    assert "viability/joint classifies it" in study.kcml("term", TERM)[1]
    assert "all/joint cannot classify it" in study.kcml("term", TERM, "--screen", "all")[1]


def test_an_off_target_prediction_is_named_but_is_no_candidate(demo):
    row = demo.sql(
        "FROM latest_predictions WHERE off_target AND NOT known AND screen = 'all' ORDER BY ALL"
    ).iloc[0]
    printed = demo.kcml("term", row["term_id"], "--top", 0)[1]
    assert row["gene"] not in [cells[1] for cells in printed_rows(printed, "Predictions")]
    assert row["gene"] in [cells[1] for cells in printed_rows(printed, "Left out as off target")]


@pytest.mark.parametrize(
    ("command", "typed", "start"),
    [
        ("term", "go:9000001", TERM),
        ("term", " Simulated RIBOSOME assembly ", TERM),
        ("term", "assembly ribos", TERM),
        ("term", "go:1", TERM),
        ("term", "subunit", TERM),
        ("gene", "sim0002", "SIM0002"),
        ("gene", "old1", "SIM0001"),
        ("gene", "hgnc:1", "SIM0001"),
        ("gene", "sim1", "SIM1 is in no screen"),
        ("variant", "sim1 a1v", f"{VARIANT}\nGain of function in expression"),
    ],
)
def test_names_are_found_as_users_type_them(renamed, command, typed, start):
    status, printed = renamed.kcml(command, typed)
    assert (status, printed[: len(start)]) == (0, start)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["gene", "SIM000"], "Did you mean:\n  SIM0001"),
        (["gene", "x'; --"], "has no gene"),
        (["gene", "%"], "has no gene"),
        (["term", "simulated ribosmoe assembly"], f"Did you mean:\n  {TERM}"),
        (["term", "simulated"], "12 terms match"),
        (["term", "Ribosome"], "GO:2 (ribosome) is not among this study's terms"),
        (["term", TERM, "--screen", "viabilty"], "viability/joint"),
        (["variant", "a1v"], f"Choose one:\n  {VARIANT}"),
    ],
)
def test_a_name_that_is_not_found_gets_help(renamed, arguments, words):
    status, printed = renamed.kcml(*arguments)
    assert status == 1 and words in printed


def test_users_text_stays_text(demo, tmp_path):
    study = with_hostile_names(demo, tmp_path / "markup")
    assert printed_rows(study.kcml("gene", FORMULA)[1], "Predictions")[0][:2] == [TERM, MARKUP]
    study = edited(demo, tmp_path / "escapes", renamed={VARIANT: "\x1b[2Jwiped"})
    for arguments in (["variant", "wiped"], ["gene", "SIM1"], ["variant", "e"]):
        assert "\x1b" not in (printed := study.kcml(*arguments)[1]) and "wiped" in printed


@pytest.mark.parametrize("arguments", [["gene", "SIM0001"], ["term", TERM], ["variant", VARIANT]])
def test_in_the_studys_folder_a_command_needs_no_dir_and_no_heavy_import(demo, arguments):
    code = "import sys; from kcml_assets.cli import main; assert not main(sys.argv[1:]); print(*sys.modules)"
    ran = subprocess.run(
        [sys.executable, "-c", code, *arguments], cwd=demo.folder, capture_output=True, text=True, check=True
    )
    assert ran.stdout.startswith(arguments[1])
    assert not {"pandas", "numpy", "pyarrow", "dagster", "pydantic"} & set(
        ran.stdout.splitlines()[-1].split()
    )


def test_a_narrow_terminal_cuts_long_names_and_keeps_every_figure(demo, tmp_path, monkeypatch):
    study = with_hostile_names(demo, tmp_path)
    wide = printed_rows(study.kcml("gene", FORMULA)[1], "Predictions")[0]
    monkeypatch.setattr(printer, "_width", lambda: 80)
    narrow = printed_rows(study.kcml("gene", FORMULA)[1], "Predictions")[0]
    assert narrow[1].endswith("…") and MARKUP.startswith(narrow[1][:-1])
    assert [narrow[column] for column in (0, 2, 3, 5)] == [wide[column] for column in (0, 2, 3, 5)]
