"""`kcml run` from nothing on each real screen."""

import sys
import tempfile
from pathlib import Path

import pandas as pd

from benchmarks.harness import write_page
from benchmarks.studies import HGNC, kcml, megabytes, query, real_screens, write_study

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
tables. "Overhead" is the time spent outside the steps' work: starting up, Dagster, checks, publishing, the report."""
SUMMARY = """
SELECT screen, model, n_terms, n_classifiable, mean_auroc, mean_auroc_classifiable, mean_lift
FROM screen_summary ORDER BY model DESC
"""


def run_screen(folder: Path, screen: str) -> dict[str, object]:
    usage = kcml("run", folder)
    steps = query(folder, "SELECT step, seconds FROM provenance").set_index("step")["seconds"]
    return {
        "screen": screen,
        "whole run": usage.seconds,
        **{model: steps[f"{screen}/{model}/classifiers"] for model in ("kcml", "joint")},
        "overhead": f"{usage.seconds - steps.sum():.0f} s, {1 - steps.sum() / usage.seconds:.0%}",
        "peak GB": usage.peak_gb,
        "kcml.duckdb, MB": round(megabytes(folder / "kcml.duckdb")),
    }


def main() -> None:
    runs, found = [], []
    for screen in sys.argv[1:] or SCREENS:
        with tempfile.TemporaryDirectory() as name:
            write_study(Path(name), ["2019-01-14"], genes=HGNC, screens=real_screens(screen))
            runs.append(run_screen(Path(name), screen))
            found.append(query(Path(name), SUMMARY))
    write_page(
        "whole_runs",
        "Whole runs on real screens",
        METHOD,
        pd.DataFrame(runs),
        "## What they found",
        pd.concat(found),
    )


if __name__ == "__main__":
    main()
