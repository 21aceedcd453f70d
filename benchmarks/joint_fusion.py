"""Three screens fused, against KCML on one of them: on sealed genes, and on annotations made later."""

import numpy as np
import pandas as pd

from benchmarks.harness import write_page
from benchmarks.joint_accuracy import kcml_sealed_scores, readable
from benchmarks.real import hgnc, real_problem, real_profiles, real_snapshot, real_terms
from kcml_assets.classifiers.fits import Problem
from kcml_assets.classifiers.fusion import Screen, align, side_by_side
from kcml_assets.classifiers.joint import fit_fusion
from kcml_assets.classifiers.joint.terms import sealed_scores
from kcml_assets.classifiers.kcml import fit_terms, prepare
from kcml_assets.classifiers.sealed import seal
from kcml_assets.compute import Compute
from kcml_assets.go.changes import snapshot_changes
from kcml_assets.stats.incidence import label_matrix
from kcml_assets.validation.comparison import compare, jackknife
from kcml_assets.validation.temporal import Hindsight, by_term

SCREENS = ("aml_crispr", "demeter2_rnai", "depmap_crispr_3level")
EARLIER, LATER = "2020-09-23", "2022-09-12"


class Contest:
    """The fusion and its first screen, on the same terms."""

    def __init__(self, snapshot: str, seed: int) -> None:
        self.single = real_problem(SCREENS[0], snapshot, seed)
        frames = {name: real_profiles(name) for name in SCREENS}
        genes = pd.Index(sorted({gene for frame in frames.values() for gene in frame.index}))
        gene_ids, term_ids = pd.Index(hgnc().resolve(genes)["gene_id"]), self.single.problem.term_ids
        self.screens: list[Screen] = align(genes, frames)
        labels = label_matrix(real_terms(snapshot).genes, pd.Index(term_ids), gene_ids)
        self.fused = Problem(
            side_by_side(self.screens, len(genes)), labels, seal(gene_ids, seed), term_ids, seed
        )
        self.shared = genes.isin(self.single.genes)
        self.name = {"snapshot": snapshot, "seed": seed}

    def on_sealed_genes(self, fused: np.ndarray, kcml: np.ndarray) -> dict:
        truth = self.single.problem.labels[:, self.single.problem.sealed]
        return self.name | compare(
            jackknife(fused[:, self.shared[self.fused.sealed]], truth), jackknife(kcml, truth)
        )


def hindsight(contest: Contest, scores: dict[str, np.ndarray]) -> pd.DataFrame:
    ontology, after = real_snapshot(LATER)
    before, single = real_snapshot(EARLIER)[1], contest.single
    changes = snapshot_changes(real_terms(EARLIER), before, after, ontology).genes
    gained, restructured = (
        label_matrix(
            changes[changes["change"] == kind], pd.Index(single.problem.term_ids), pd.Index(single.gene_ids)
        )
        for kind in ("gained", "restructured")
    )
    counts = before["gene_id"].value_counts().reindex(single.gene_ids, fill_value=0).to_numpy()
    candidate, rows = ~single.problem.labels & ~restructured, []
    for name, values in (scores | {"annotation count": np.broadcast_to(counts, gained.shape)}).items():
        terms, _ = by_term(Hindsight(values, np.zeros_like(gained), candidate, gained, counts))
        rows.append({"ranking": name, **terms[["auroc", "stratified_auroc"]].mean()})
    return pd.DataFrame(rows)


def main() -> None:
    first = Contest("2019-01-14", seed=1)
    rows = [
        first.on_sealed_genes(
            sealed_scores(first.fused, first.screens), kcml_sealed_scores(first.single.problem)
        )
    ]
    second = Contest(EARLIER, seed=2)
    fused = fit_fusion(second.fused, second.screens, compute=Compute())
    kcml = fit_terms(prepare(second.single.problem), range(len(fused.term_ids)))
    rows.append(second.on_sealed_genes(fused.sealed_scores, kcml.sealed_scores))
    signal = fused.details["screens"].groupby("source", as_index=False)
    write_page(
        "joint_fusion",
        "Fusion",
        f"`joint` on {', '.join(f'`{name}`' for name in SCREENS)} together, against `kcml` on the first. Both are "
        "graded on the first screen's genes and on all terms, with seeds that development never used.",
        "## Sealed genes",
        "Intervals are paired, at 95%. The aim is a lift ratio of 3.",
        readable(pd.DataFrame(rows), "snapshot", "seed"),
        f"## Annotations gained from {EARLIER} to {LATER}",
        "Mean AUROC over terms, among all candidates and within strata of annotation count.",
        hindsight(second, {"fusion": fused.scores[:, second.shared], "kcml": kcml.scores}),
        f"## Which screens carry the signal, of {len(fused.term_ids)} terms",
        signal.agg(
            terms=("carries_signal", "sum"),
            auroc_alone=("auroc_alone", "mean"),
            auroc_gain=("auroc_gain", "mean"),
        ),
    )


if __name__ == "__main__":
    main()
