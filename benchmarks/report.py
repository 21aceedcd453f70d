"""The report's size and speed, and the terminal's, at three genome-wide screens."""

import shutil
import tempfile
from functools import partial
from pathlib import Path

import duckdb
import pandas as pd
from playwright.sync_api import sync_playwright

from benchmarks.harness import timed, typical, write_page
from benchmarks.studies import HGNC, kcml, real_screens, write_study
from kcml_assets.answers import answering
from kcml_assets.answers.genes import CANDIDATES
from kcml_assets.report.page import write_report
from kcml_assets.warehouse.run_models import run_models
from kcml_assets.warehouse.schema import create_schema
from kcml_assets.warehouse.sql_models import sql_models

SCREENS = ("aml_crispr", "demeter2_rnai", "depmap_crispr_3level")
REPEATS = 3
# Only sizes matter here. Cubes modulo this prime shuffle the genes, which is the worst case for compression.
SIMULATED = """
CREATE TEMP TABLE g AS SELECT range::INTEGER AS g, 'GENE' || range AS gene FROM range(18000);
CREATE TEMP TABLE t AS
SELECT range::INTEGER AS t, printf('GO:%07d', range) AS term_id, 'simulated process ' || range AS term_name
FROM range(1100);
CREATE TEMP TABLE s AS
SELECT screen, model, snapshot, hash(screen, model, snapshot) % 1000 AS s
FROM unnest(['a', 'b', 'c', 'all']) a(screen), unnest(['joint', 'kcml']) b(model),
    unnest(['2024-01-01', '2025-01-01']) c(snapshot)
WHERE screen <> 'all' OR model = 'joint';
INSERT INTO screen_genes BY NAME SELECT DISTINCT screen, gene, gene AS gene_id, g % 3 = 0 AS sealed FROM s, g;
INSERT INTO terms BY NAME SELECT DISTINCT snapshot, term_id, term_name, 200 AS n_genes FROM s, t;
INSERT INTO term_genes BY NAME
SELECT snapshot, term_id, 'GENE' || hash(term_id, range) % 18000 AS gene FROM terms, range(200);
INSERT INTO term_classifiers BY NAME
SELECT screen, snapshot, model, term_id, term_name, 0.01 AS prevalence, 0.5 + hash(s, t) % 400 / 1000 AS test_auroc,
    0.03 AS test_ap, 0.5 AS train_recall, hash(t, s) % 1000 / 1000 AS q_value, t < 300 AS classifiable
FROM s, t;
INSERT INTO term_curves BY NAME
SELECT screen, snapshot, model, term_id, range / 20 AS recall, hash(s, t, range) % 997 / 997 AS fpr,
    hash(range, s, t) % 997 / 997 AS precision
FROM s, t, range(20);
INSERT INTO predictions BY NAME
SELECT screen, snapshot, model, term_id, term_name, rank,
    'GENE' || ((start + rank) * (start + rank) * (start + rank) + start) % 17981 AS gene,
    1 / rank AS score, false AS known, height / sqrt(rank) AS expected_precision,
    expected_precision / 2 AS precision_low, expected_precision * 1.5 AS precision_high
FROM (
    SELECT *, (hash(s, t) % 17981)::BIGINT AS start, 0.2 + hash(t, s) % 40 / 100 AS height,
        unnest(range(1, {calls} + 1)) AS rank
    FROM s, t WHERE t < 300
);
INSERT INTO lookalikes BY NAME
SELECT screen, snapshot, model, term_id, gene, range AS position,
    'GENE' || hash(term_id, hash(gene, range) % 200) % 18000 AS lookalike
FROM predictions, range(1, 4) WHERE rank <= 50;
"""
# Milliseconds from the last change of address until the text is there, and until the first plot is.
OPENED = """async (hash) => {
  const start = hash ? performance.now() : 0;
  const until = async (ready) => {
    while (!ready()) await new Promise((resume) => setTimeout(resume, 5));
    return performance.now() - start;
  };
  const before = hash && document.querySelector("h1");
  if (hash) location.hash = hash;
  const text = await until(() => ![null, before].includes(document.querySelector("h1")));
  return [text, hash ? text : await until(() => document.querySelector(".main-svg"))];
}"""


def simulate(folder: Path, calls: int) -> Path:
    """A database of three screens, their fusion, two models and two snapshots, with `calls` for each of 300 terms."""
    folder.mkdir()
    with duckdb.connect(folder / "kcml.duckdb") as db:
        create_schema(db)
        db.execute(SIMULATED.format(calls=calls))
        run_models(db, sql_models(folder), "benchmark")
    return folder


def measure(study: Path, page: Path) -> dict[str, float]:
    with answering(study) as db:
        [(rows, gene, term)] = db.sql(
            f"SELECT count(*), mode(gene), mode(term_id) FROM ({CANDIDATES.sql})"
        ).fetchall()
    figures = {
        "Candidates, millions": rows / 1e6,
        "Writing the page, s": timed(lambda: write_report(study, page, "benchmark"))[0],
        "Page, MB": page.stat().st_size / 1e6,
    }
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        times = []
        for _ in range(REPEATS):
            with browser.new_page() as tab:
                tab.goto(page.as_uri(), wait_until="commit")
                opened = tab.evaluate(OPENED, "")
                times.append(
                    [*opened, *(tab.evaluate(OPENED, at)[0] for at in (f"term={term}", f"gene={gene}"))]
                )
    names = ["Overview's text, s", "Its first plot, s", "Then a term, s", "Then the first gene, s"]
    figures |= dict(zip(names, pd.DataFrame(times).median() / 1000, strict=True))
    for command, *arguments in (["gene", gene], ["term", term], ["export", "-o", page.with_suffix(".csv")]):
        figures[f"`kcml {command}`, s"] = typical(partial(kcml, command, study, *arguments))[0]
    return figures


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        real = write_study(scratch / "real", ["2020-09-23"], genes=HGNC, screens=real_screens(*SCREENS))
        kcml("run", real)
        studies = {
            "Real": real,
            "Simulated": simulate(scratch / "whole", 3300),
            "Simulated, a tenth": simulate(scratch / "tenth", 330),
        }
        figures = pd.DataFrame(
            {label: measure(study, scratch / "index.html") for label, study in studies.items()}
        )
    write_page(
        "report",
        "The report and the terminal",
        f"The real study is {', '.join(SCREENS)} and their fusion, on GO of 2020-09-23. "
        "The simulated study has three screens of 18,000 genes, their fusion, both models and two snapshots. Each "
        "screen and model has a million predictions. "
        f"Times are wall clock, and the median of {REPEATS} but for writing the page. The browser is headless "
        "Chromium, opening the file in a new profile. The gene and term are those with the most predictions.",
        figures.round(2).rename_axis("").reset_index(),
    )


if __name__ == "__main__":
    main()
