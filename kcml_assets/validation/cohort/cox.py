"""Cox models through lifelines, with a proportional-hazards check. A model that cannot be fitted says why."""

import warnings

import numpy as np
import pandas as pd
from scipy.stats import norm

from kcml_assets.validation.cohort.logrank import MIN_EVENTS, outcome_of
from kcml_assets.validation.cohort.metagene import Searches

EVENTS_A_VARIABLE = 5


class NoFitError(Exception):
    """Why a Cox model has no answer."""


def design_matrix(covariates: pd.DataFrame) -> pd.DataFrame:
    """Numbers as they are; text as one indicator a level, against the commonest. Missing values stay NaN."""
    columns = {}
    for name, values in covariates.items():
        if pd.api.types.is_numeric_dtype(values):
            columns[name] = values
            continue
        for level in values.value_counts().sort_index().sort_values(ascending=False, kind="stable").index[1:]:
            columns[f"{name} = {level}"] = (values == level).where(values.notna())
    return pd.DataFrame(columns, index=covariates.index, dtype=float)


def cox_model(time: np.ndarray, event: np.ndarray, design: pd.DataFrame) -> pd.DataFrame:
    """A row a variable, fitted on the patients who have all of them; or one row with the `reason`."""
    from lifelines.statistics import proportional_hazard_test

    time, event, design, _ = _complete(time, event, design)
    counts = {"n_patients": len(time), "n_events": int(event.sum())}
    try:
        fitter, rows, spread = _fit(time, event, design)
    except NoFitError as error:
        return pd.DataFrame([{"variable": design.columns[0], **counts, "reason": str(error)}])
    slope, error_of_slope = fitter.params_.to_numpy() / spread, fitter.standard_errors_.to_numpy() / spread
    with np.errstate(over="ignore"):
        ratios = np.exp(slope + np.outer([0, -1.959964, 1.959964], error_of_slope))
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        check = proportional_hazard_test(fitter, rows, time_transform="km").summary["p"]
    figures = {
        **dict(
            zip(
                ["hazard_ratio", "ci_low", "ci_high"],
                np.where(np.isfinite(ratios), ratios, np.nan),
                strict=True,
            )
        ),
        "wald_z": slope / error_of_slope,
        **dict.fromkeys(["naive_p", "p_value"], 2 * norm.sf(np.abs(slope / error_of_slope))),
        "proportional_hazards_p": check[fitter.params_.index].to_numpy(),
    }
    return pd.DataFrame({"variable": design.columns, **counts, **figures})


def adjusted_permutation_p(
    time: np.ndarray, event: np.ndarray, adjusters: pd.DataFrame, searches: Searches
) -> float:
    """Rank a metagene among those of permuted cohorts, by what each adds to a Cox model of `adjusters`.

    The statistic is the score test's, in its Poisson form; the permutations, not a chi-square law, calibrate it.
    """
    n_events = event.sum()
    time, event, adjusters, complete = _complete(time, event, adjusters)
    risk = np.ones(len(time))
    if adjusters.shape[1]:
        fitter, rows, _ = _fit(time, event, adjusters)
        risk = fitter.predict_partial_hazard(rows).to_numpy()
    outcome = outcome_of(time, event)
    risk_sets = np.bincount(outcome.last_step, risk)[::-1].cumsum()[::-1]
    expected = risk * (outcome.events / risk_sets).cumsum()[outcome.last_step]
    root = np.sqrt(expected)
    basis = np.linalg.qr(np.column_stack([np.ones(len(time)), adjusters]) * root[:, None]).Q
    states = searches.on[:, complete].astype(float)
    variance = states @ expected - ((states @ (basis * root[:, None])) ** 2).sum(axis=1)
    statistics = np.where(variance > 1e-9, (states @ (event - expected)) ** 2 / variance.clip(1e-9), 0)
    return searches.p_value(statistics, event.sum() / n_events)


def _complete(
    time: np.ndarray, event: np.ndarray, design: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray, pd.DataFrame, np.ndarray]:
    complete = design.notna().all(axis=1).to_numpy()
    return time[complete], event[complete], design[complete], complete


def _fit(time: np.ndarray, event: np.ndarray, design: pd.DataFrame) -> tuple:
    """The fitter, the rows it saw and their columns' scale. Plain names keep users' text out of lifelines' formulas."""
    from lifelines import CoxPHFitter
    from lifelines.exceptions import ConvergenceError, ConvergenceWarning

    needed = max(MIN_EVENTS, EVENTS_A_VARIABLE * design.shape[1])
    if event.sum() < needed:
        raise NoFitError(f"too few events: {event.sum()}, where this model needs {needed}")
    spread = design.std().to_numpy()
    if (spread == 0).any():
        raise NoFitError(f"{design.columns[spread.argmin()]} is the same in every patient")
    values = (design.to_numpy() - design.to_numpy().mean(axis=0)) / spread
    if np.linalg.matrix_rank(values, rtol=1e-6) < values.shape[1]:
        raise NoFitError("the variables are collinear: one follows from the others")
    rows = pd.DataFrame(values).add_prefix("x").assign(time=time, event=event)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        warnings.simplefilter("error", ConvergenceWarning)
        try:
            fitter = CoxPHFitter().fit(
                rows, "time", "event", fit_options={"precision": 1e-9, "r_precision": 1e-14}
            )
        except (ConvergenceError, ConvergenceWarning):
            raise NoFitError(
                "the fit does not converge, as when one group has all of the events or none"
            ) from None
    return fitter, rows, spread
