"""The docs' commands, queries, settings and links, against the demo."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from kcml_assets import cli
from kcml_assets.demo.functions import simulate_world, write_screens, write_snapshots
from kcml_assets.reference import PAGES
from kcml_assets.study.load import load_study
from kcml_assets.tables import published_tables
from kcml_assets_tests.studies import NEW, TinyStudy

ROOT = Path(__file__).resolve().parents[1]
DOCS = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(language, *pages):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.MULTILINE | re.DOTALL)
    return [block for page in pages or DOCS for block in pattern.findall(page.read_text(encoding="utf-8"))]


def test_every_query_answers_on_the_demo(demo):
    assert len(blocks("sql")) > 10
    assert [query for query in blocks("sql") if demo.sql(query).empty] == []


def test_the_demo_fills_every_table_and_passes_its_checks(demo):
    empty = {name for name in published_tables() if not demo.column(f"SELECT count(*) FROM {name}")[0]}
    assert empty <= {"prediction_history", "skipped_terms", "retired_terms"}
    assert demo.column("SELECT detail FROM check_results WHERE NOT passed") == []


def test_a_newcomers_commands_lead_to_a_ranked_list(demo, tmp_path, monkeypatch):
    world = simulate_world(n_genes=700, per_term=140)
    (tmp_path / "data").mkdir()
    for write in (write_snapshots, write_screens):
        write(tmp_path, world, {})
    shutil.copy(tmp_path / "data" / "simulated_viability.csv", tmp_path / "my_screen.csv")
    shutil.copy(TinyStudy(tmp_path).gaf(NEW), tmp_path / "goa_human.gaf")
    shutil.copy(TinyStudy(tmp_path).gaf(NEW).with_suffix(".obo"), tmp_path / "go-basic.obo")
    (tmp_path / "demo").symlink_to(demo.folder)
    monkeypatch.chdir(tmp_path)
    pages = [ROOT / "README.md", ROOT / "docs" / "own-screen.md", ROOT / "docs" / "keep-current.md"]
    lines = dict.fromkeys(line for block in blocks("sh", *pages) for line in block.splitlines())
    commands = [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("kcml ")]
    assert [command for command in commands if command[0] != "ui" and cli.main(command)] == []
    assert len((tmp_path / "candidates.csv").read_text().splitlines()) > 20

    study = TinyStudy(tmp_path / "study")
    (study.folder / "dbt_like_sql").mkdir()
    (study.folder / "dbt_like_sql" / "shortlist.sql").write_text(*blocks("jinja"))
    study.run()
    assert study.column("SELECT min(expected_precision) FROM shortlist")[0] > 0.2


@pytest.mark.parametrize("text", blocks("yaml"), ids=lambda text: text.split(":")[0])
def test_every_example_of_settings_is_valid(text, tmp_path):
    assert yaml.safe_load(text)
    for name in re.findall(
        r"[\w*./-]+\.(?:csv|tsv|txt|parquet|gmt|sif|tiff?|sqlite|xlsx|gct)(?:\.gz)?", text
    ):
        (path := tmp_path / name.replace("*", "x")).parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    (tmp_path / "kcml.yaml").write_text(text)
    assert load_study(tmp_path).model_fields_set == set(yaml.safe_load(text))


@pytest.mark.parametrize("name", PAGES)
def test_the_references_are_current(name):
    assert (ROOT / "docs" / name).read_text(encoding="utf-8") == PAGES[name](), "run `make docs`"


def test_every_link_leads_somewhere():
    links = [
        (page, link)
        for page in DOCS
        for link in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    ]
    assert [f"{page.name}: {link}" for page, link in links if not (page.parent / link).exists()] == []
