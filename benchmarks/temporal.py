"""Temporal validation on real snapshots: the daemon sees 2022-09-12 arrive, and grades the 2020-09-23 predictions."""

import signal
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import timed, write_page
from benchmarks.studies import HGNC, kcml, query, real_screens, write_study
from kcml_assets.stats.incidence import label_matrix
from kcml_assets.validation.temporal import Hindsight, pooled_test

EARLIER, LATER = "2020-09-23", "2022-09-12"
SHUFFLES = 20
SUMMARY = """
SELECT model, n_new, n_recovered, round(n_expected) AS n_expected, enrichment, p_value, mean_auroc,
    mean_auroc_classifiable, mean_stratified_auroc, mean_annotation_count_auroc, heldout_correlation
FROM temporal_summary ORDER BY model DESC
"""


def copy_in_and_wait(folder: Path) -> None:
    write_study(folder / "staged", [LATER])
    (folder / "staged" / "snapshots" / LATER).rename(folder / "snapshots" / LATER)
    deadline = time.monotonic() + 3600
    while query(folder, SUMMARY).empty:
        if time.monotonic() > deadline:
            raise SystemExit("the daemon did not refresh the study")
        time.sleep(2)


def shuffled(folder: Path, model: str) -> dict[str, object]:
    """The pooled test after genes trade their predictions at random, from the published tables alone."""
    genes = query(folder, "SELECT gene_id FROM screen_genes")["gene_id"]
    calls = query(
        folder,
        f"FROM predictions JOIN screen_genes USING (gene) WHERE model = '{model}' AND snapshot = '{EARLIER}'",
    )
    changes, known = (
        query(folder, "FROM annotation_changes"),
        query(folder, f"FROM term_genes WHERE snapshot = '{EARLIER}'"),
    )
    counts = query(folder, f"FROM annotations WHERE snapshot = '{EARLIER}'")["gene_id"].value_counts()
    predicted, old, new = (
        label_matrix(rows, pd.Index(calls["term_id"].unique()), pd.Index(genes))
        for rows in (
            calls,
            pd.concat([known, changes.query("change == 'restructured'")]),
            changes.query("change == 'gained'"),
        )
    )
    seen = Hindsight(predicted, predicted, ~old, new, counts.reindex(genes, fill_value=0).to_numpy())
    orders = (np.random.default_rng(seed).permutation(len(genes)) for seed in range(SHUFFLES))
    tests = pd.DataFrame(
        [pooled_test(replace(seen, predicted=predicted.take(order, axis=1)), 0, 199) for order in orders]
    )
    return {
        "model": model,
        "mean enrichment": tests["enrichment"].mean(),
        "p of 0.05 or less": f"{(tests['p_value'] <= 0.05).sum()} of {SHUFFLES}",
    }


def main() -> None:
    with tempfile.TemporaryDirectory() as name, socket.create_server(("127.0.0.1", 0)) as free:
        folder, port = (
            write_study(Path(name), [EARLIER], genes=HGNC, screens=real_screens("aml_crispr")),
            free.getsockname()[1],
        )
        free.close()
        kcml("run", folder)
        ui = subprocess.Popen([sys.executable, "-m", "kcml_assets", "ui", folder, "--port", str(port)])
        try:
            time.sleep(30)
            seconds, _ = timed(lambda: copy_in_and_wait(folder))
        finally:
            ui.send_signal(signal.SIGTERM)
            ui.wait()
        write_page(
            "temporal",
            "Temporal validation",
            f"aml_crispr, trained on {EARLIER}. With `kcml ui` running, {LATER} was copied in; its results were "
            f"published {seconds:.0f} s later, with no command. The columns are those of `temporal_summary`.",
            query(folder, SUMMARY).set_index("model").T.reset_index(names=""),
            "## With predictions shuffled among genes",
            pd.DataFrame([shuffled(folder, model) for model in ("kcml", "joint")]),
        )


if __name__ == "__main__":
    main()
