"""Survival by expression state: Kaplan-Meier curves from lifelines, and the log-rank test between them."""

import numpy as np
import pandas as pd
from scipy.stats import chi2

from kcml_assets.validation.cohort.logrank import MIN_EVENTS, MIN_GROUP, logrank, outcome_of


def compare_states(time: np.ndarray, event: np.ndarray, high: np.ndarray) -> dict:
    """The log-rank test, or the `reason` for none."""
    n_high, n_low, n_events = int(high.sum()), int((~high).sum()), int(event.sum())
    counts = {"n_high": n_high, "n_low": n_low, "n_events": n_events}
    if n_events < MIN_EVENTS:
        return {**counts, "reason": f"too few events: {n_events}, where {MIN_EVENTS} are needed"}
    if min(n_high, n_low) < MIN_GROUP:
        return {**counts, "reason": f"fewer than {MIN_GROUP} patients in one state"}
    outcome = outcome_of(time, event)
    excess, statistic = logrank(high, outcome)
    p = chi2.sf(statistic, 1)
    return {
        **counts,
        "worse": "high" if excess > 0 else "low",
        "chi_square": statistic,
        "naive_p": p,
        "p_value": p,
    }


def survival_curves(time: np.ndarray, event: np.ndarray, high: np.ndarray) -> pd.DataFrame:
    """Each state's curve with its 95% band: at the start, at each of its events, and at its last follow-up."""
    from lifelines import KaplanMeierFitter

    curves = []
    for state, within in (("high", high), ("low", ~high)):
        times = np.unique(np.concatenate([[0], time[within & event], [time[within].max()]]))
        fitted = KaplanMeierFitter().fit(time[within], event[within], timeline=times)
        band = fitted.confidence_interval_.to_numpy()
        at_risk = within.sum() - np.searchsorted(np.sort(time[within]), times)
        curve = {
            "state": state,
            "time": times,
            "n_at_risk": at_risk,
            "survival": fitted.survival_function_.iloc[:, 0].to_numpy(),
        }
        curves.append(pd.DataFrame(curve | {"ci_low": band.min(axis=1), "ci_high": band.max(axis=1)}))
    return pd.concat(curves, ignore_index=True)
