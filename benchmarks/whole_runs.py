"""`kcml run` from nothing on each real screen, and then each way of asking for its results."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import timed, write_page
from benchmarks.studies import HGNC, kcml, megabytes, query, real_screens, write_study
from kcml_assets.warehouse.connect import published

SCREENS = (
    "aml_crispr",
    "kcml_demo_viability",
    "demeter2_rnai",
    "periscope_imaging",
    "perturbseq_k562",
    "depmap_crispr_3level",
)
METHOD = """\
Each screen alone, with the 2019-01-14 snapshot, the HGNC table and default settings: both models, the baselines, the
interpretation tables and the report. Wall-clock seconds. `kcml` and `joint` are the training steps, with writing their
tables. "Overhead" is the share spent outside the steps' work: starting up, Dagster, checks, publishing, the report."""
SUMMARY = """
SELECT screen, model, n_terms, n_classifiable, mean_auroc, mean_auroc_classifiable, mean_lift
FROM screen_summary ORDER BY model DESC
"""
QUERIES = {
    "a gene's functions": "FROM gene_functions WHERE gene = 'RPL11'",
    "a term's candidates": "FROM term_candidates WHERE term_id = 'GO:0005840'",
    "a gene's scores": "FROM gene_scores WHERE gene = 'RPL11'",
    "a term's scores": "FROM gene_scores WHERE term_id = 'GO:0005840'",
}


def run_screen(folder: Path, screen: str) -> dict[str, object]:
    usage = kcml("run", folder)
    steps = query(folder, "SELECT step, seconds FROM provenance").set_index("step")["seconds"]
    return {
        "screen": screen,
        "whole run": usage.seconds,
        **{model: steps[f"{screen}/{model}/classifiers"] for model in ("kcml", "joint")},
        "overhead": f"{1 - steps.sum() / usage.seconds:.0%}",
        "peak GB": usage.peak_gb,
        "kcml.duckdb, MB": round(megabytes(folder / "kcml.duckdb")),
    }


def answers(folder: Path) -> pd.DataFrame:
    """The median of three."""
    commands = {
        "kcml --help": ["--help"],
        "kcml run, nothing changed": ["run", folder],
        "kcml status": ["status", folder],
        "kcml gene": ["gene", folder, "RPL11"],
        "kcml term": ["term", folder, "ribosome"],
        "kcml sql": ["sql", folder, QUERIES["a gene's functions"]],
    }

    def ask(sql: str) -> None:
        with published(folder) as db:
            db.sql(sql).fetchall()

    seconds = {f"`{name}`": [kcml(*command).seconds for _ in range(3)] for name, command in commands.items()}
    seconds |= {
        f"SQL: {name}": [timed(lambda sql=sql: ask(sql))[0] for _ in range(3)]
        for name, sql in QUERIES.items()
    }
    return (pd.DataFrame(seconds).median() * 1000).round().rename_axis("request").reset_index(name="ms")


def main() -> None:
    runs, found, asked = [], [], []
    for screen in sys.argv[1:] or SCREENS:
        with tempfile.TemporaryDirectory() as name:
            write_study(Path(name), ["2019-01-14"], genes=HGNC, screens=real_screens(screen))
            runs.append(run_screen(Path(name), screen))
            found.append(query(Path(name), SUMMARY))
            asked = asked or [
                f"## Asking\n\nOn {screen}. Each SQL query opens the database afresh.",
                answers(Path(name)),
            ]
    write_page(
        "whole_runs",
        "Whole runs on real screens",
        METHOD,
        pd.DataFrame(runs),
        "## What they found",
        pd.concat(found),
        *asked,
    )


if __name__ == "__main__":
    main()
