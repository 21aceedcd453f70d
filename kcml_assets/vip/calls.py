"""From each pair's evidence to its call (GOF, LOF, COF, NT or NI) and the reason for it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from kcml_assets.stats.fdr import FDR, q_values
from kcml_assets.vip.direction import FEWEST_REPLICATES, direction_tests
from kcml_assets.vip.evidence import weigh
from kcml_assets.vip.layout import Nulls
from kcml_assets.vip.published import published_calls
from kcml_assets.vip.similarity import Pair

CALLS = ("GOF", "LOF", "COF", "NT", "NI")
IMPACTFUL = CALLS[:3]
# A design that can give this p-value could have shown an impact, however few other variants have one.
FINE_ENOUGH_P = 0.005

_NUMBERS = (
    *("effect_size", "impact_p", "permutation_p", "layout_p", "smallest_p", "cross_similarity", "signal_p"),
    *("published_p", "published_direction_p", "reference_median", "variant_median"),
)
_STRENGTHS = ("reference_z", "variant_z", "spread", "units", "df", "position_variance")
_FLAGS = ("position_confounded", "stuck_on_plates")


def call_pairs(pairs: Iterable[Pair], seed: int) -> pd.DataFrame:
    """Calls from similarities alone, with no control wells."""
    return decide([weigh(pair, Nulls(), seed) for pair in pairs])


def decide(evidence: list[dict[str, Any]], has_baseline: bool = True) -> pd.DataFrame:
    """A row a variant. Strength means nothing unless the profiles have an unperturbed baseline as their zero."""
    columns = ["variant", "reference", "n_reference", "n_variant", *_NUMBERS, *_STRENGTHS, *_FLAGS]
    rows = pd.DataFrame(evidence, columns=columns).sort_values("variant", ignore_index=True)
    rows[list(_FLAGS)] = rows[list(_FLAGS)].eq(True)
    rows["impact_q"], rows["signal_q"] = q_values(rows["impact_p"]), q_values(rows["signal_p"])
    impactful = rows["impact_q"] < FDR
    rows = rows.join(direction_tests(rows, impactful)).join(published_calls(rows))
    rows["direction_q"] = q_values(rows["direction_p"].where(impactful & has_baseline))
    needed_p = max(FDR * (impactful.sum() + 1) / max(rows["impact_p"].count(), 1), FINE_ENOUGH_P)
    verdicts = [
        _direction(row, has_baseline) if row.impact_q < FDR else _no_impact(row, min(needed_p, FDR))
        for row in rows.itertuples()
    ]
    rows[["call", "reason"]] = pd.DataFrame(verdicts, columns=["call", "reason"])
    # The sparkler plot of Berger et al. 2016: evidence of impact against signed evidence of direction.
    rows["sparkler_x"] = _minus_log(rows["impact_q"])
    rows["sparkler_y"] = np.sign(rows["strength_change"]) * _minus_log(rows["direction_p"])
    return rows.drop(columns=[*_STRENGTHS, "stuck_on_plates"])


def _direction(row: Any, has_baseline: bool) -> tuple[str, str]:
    differs = "Differs from the reference"
    if row.position_confounded and np.isnan(row.layout_p):
        differs += " (or its well position does: too few control positions to tell)"
    strengths = f"{row.variant_strength:.2f} against {row.reference_strength:.2f}"
    if not has_baseline:
        return "COF", f"{differs}. Without negative controls, strength has no zero and so no direction."
    if min(row.n_reference, row.n_variant) < FEWEST_REPLICATES:
        return "COF", f"{differs}. A direction needs {FEWEST_REPLICATES} replicates of each."
    if row.direction_q >= FDR:
        return "COF", f"{differs}, with no clear change in strength ({strengths})."
    if row.strength_change > 0:
        return "GOF", f"{differs}, with a stronger phenotype ({strengths})."
    return "LOF", f"{differs}, with a weaker phenotype ({strengths})."


def _no_impact(row: Any, needed_p: float) -> tuple[str, str]:
    replicates = f"{row.n_variant} against {row.n_reference}"
    if np.isnan(row.impact_p):
        return "NI", f"Too few replicates ({replicates}): a test needs at least 2 of each."
    if row.smallest_p >= needed_p:
        cause = f"Too few replicates ({replicates})"
        if row.stuck_on_plates:
            cause = "The alleles sit on different plates, and the controls are too few to correct for that"
        return (
            "NI",
            f"{cause}: the smallest possible p-value is {row.smallest_p:.2g}, too large for a call here.",
        )
    if row.impact_p < FDR and row.permutation_p <= row.smallest_p:
        limit = "control wells" if row.layout_p > row.permutation_p else "replicates"
        return (
            "NI",
            f"Its wells stand apart from the reference's, but it takes more {limit} to rule out chance.",
        )
    if row.signal_q >= FDR:
        return "NI", "The assay sees no phenotype that the two alleles share, so it could miss a change."
    if row.permutation_p < FDR <= row.layout_p:
        return "NT", "Shares the reference's phenotype, and differs no more than the plate layout explains."
    return "NT", "Shares the reference's phenotype, with no significant difference."


def _minus_log(p: pd.Series) -> pd.Series:
    return np.log10(1 / p.clip(lower=1e-300))
