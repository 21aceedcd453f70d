"""Fusion: several screens on one list of genes, and which of them carry a term's signal."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kcml_assets.classifiers.fits import Problem
from kcml_assets.stats.fdr import FDR, q_values
from kcml_assets.stats.ranking import ranking_metrics


@dataclass(frozen=True)
class Screen:
    name: str
    genes: np.ndarray  # positions in the problem
    profiles: np.ndarray  # those genes x features


def align(genes: pd.Index, profiles: Mapping[str, pd.DataFrame]) -> list[Screen]:
    """Each screen's place among `genes`, which hold them all. Screens are sorted by name."""
    return [
        Screen(name, genes.get_indexer(frame.index), np.ascontiguousarray(frame, np.float32))
        for name, frame in sorted(profiles.items())
    ]


def side_by_side(screens: Sequence[Screen], n_genes: int) -> np.ndarray:
    """Genes x all screens' features, with zeros (the mean) where a screen lacks the gene. For baselines."""
    edges = np.cumsum([0, *(screen.profiles.shape[1] for screen in screens)])
    profiles = np.zeros((n_genes, edges[-1]), np.float32)
    for screen, start, stop in zip(screens, edges, edges[1:], strict=False):
        profiles[screen.genes, start:stop] = screen.profiles
    return profiles


def screen_signal(problem: Problem, screens: Sequence[Screen], parts: Sequence[np.ndarray]) -> pd.DataFrame:
    """Test each screen's part of the fused score (terms x sealed genes), alone and by leaving it out."""
    truth, total = problem.labels[:, problem.sealed], np.sum(parts, axis=0)
    fused = ranking_metrics(total, truth)
    frames = []
    for screen, part in zip(screens, parts, strict=True):
        held = np.isin(np.flatnonzero(problem.sealed), screen.genes)
        alone = ranking_metrics(part[:, held], truth[:, held])
        without = ranking_metrics(np.sum([other for other in parts if other is not part], axis=0), truth)
        columns = {
            "term_id": problem.term_ids,
            "source": screen.name,
            "n_test": truth[:, held].sum(axis=1),
            "auroc_alone": alone.auroc,
            "p_value": alone.p_value,
            "auroc_gain": fused.auroc - without.auroc,
            "ap_gain": fused.ap - without.ap,
        }
        frames.append(pd.DataFrame(columns))
    signal = pd.concat(frames, ignore_index=True)
    q_value = q_values(signal.p_value)
    return signal.assign(q_value=q_value, carries_signal=q_value <= FDR)
