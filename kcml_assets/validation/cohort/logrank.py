"""The two-group log-rank test, and the same test with each patient left out in turn."""

from typing import NamedTuple

import numba
import numpy as np

MIN_EVENTS = 10
# The test's chi-square law is far off for smaller groups.
MIN_GROUP = 5


class Outcome(NamedTuple):
    """Survival, reduced to what ranks can see. Step k is the k-th distinct event time; step 0 is the start."""

    last_step: np.ndarray  # a patient: the last step at which they are at risk
    event: np.ndarray  # a patient, bool
    at_risk: np.ndarray  # a step
    events: np.ndarray  # a step


def outcome_of(time: np.ndarray, event: np.ndarray) -> Outcome:
    event = np.asarray(event).astype(bool)
    event_times = np.unique(time[event])
    last_step = np.searchsorted(event_times, time, side="right")
    leaving = np.bincount(last_step, minlength=len(event_times) + 1)
    events = np.bincount(last_step[event], minlength=len(leaving))
    return Outcome(last_step, event, leaving[::-1].cumsum()[::-1].astype(float), events.astype(float))


@numba.njit(nogil=True, cache=True)
def logrank(high: np.ndarray, outcome: Outcome) -> tuple[float, float]:
    """The events among `high` patients less those expected, and the chi-square; 0 if a group is too small."""
    high_at_risk = _at_risk(high, outcome)
    if min(high_at_risk[0], len(high) - high_at_risk[0]) < MIN_GROUP:
        return 0.0, 0.0
    excess, variance = _events_among(high, outcome), 0.0
    for step in range(1, len(high_at_risk)):
        expected, spread = _moments(outcome.at_risk[step], high_at_risk[step], outcome.events[step])
        excess -= expected
        variance += spread
    return excess, _chi_square(excess, variance)


@numba.njit(nogil=True, cache=True)
def chi_squares(states: np.ndarray, outcome: Outcome) -> np.ndarray:
    """The log-rank statistic of each row of `states`."""
    statistics = np.empty(len(states))
    for row in range(len(states)):
        statistics[row] = logrank(states[row], outcome)[1]
    return statistics


@numba.njit(nogil=True, cache=True)
def leave_one_out(high: np.ndarray, outcome: Outcome) -> np.ndarray:
    """Each patient's chi-square without them: exact, and in one pass over the steps rather than one a patient.

    A patient changes only the steps up to their last, and does so in one of two ways, by their group.
    """
    high_at_risk, steps = _at_risk(high, outcome), len(outcome.events)
    # Running sums of the expected events and the variance: without a low patient, without a high one, with all.
    expected, variance = np.zeros((3, steps)), np.zeros((3, steps))
    for case in range(3):
        for step in range(1, steps):
            n, n_high = outcome.at_risk[step] - (case < 2), high_at_risk[step] - (case == 1)
            mean, spread = _moments(n, n_high, outcome.events[step])
            expected[case, step] = expected[case, step - 1] + mean
            variance[case, step] = variance[case, step - 1] + spread
    observed, statistics = _events_among(high, outcome), np.empty(len(high))
    for patient in range(len(high)):
        group, last, event = (
            np.int64(high[patient]),
            outcome.last_step[patient],
            np.int64(outcome.event[patient]),
        )
        mean, spread = _moments(
            outcome.at_risk[last] - 1, high_at_risk[last] - group, outcome.events[last] - event
        )
        before = max(last - 1, 0)
        mean += expected[group, before] + expected[2, -1] - expected[2, last]
        spread += variance[group, before] + variance[2, -1] - variance[2, last]
        statistics[patient] = _chi_square(observed - group * event - mean, spread)
    return statistics


@numba.njit(nogil=True, cache=True)
def _at_risk(high: np.ndarray, outcome: Outcome) -> np.ndarray:
    counts = np.zeros(len(outcome.events))
    for patient in range(len(high)):
        if high[patient]:
            counts[outcome.last_step[patient]] += 1
    for step in range(len(counts) - 2, -1, -1):
        counts[step] += counts[step + 1]
    return counts


@numba.njit(nogil=True, cache=True)
def _events_among(high: np.ndarray, outcome: Outcome) -> float:
    count = 0
    for patient in range(len(high)):
        count += high[patient] & outcome.event[patient]
    return float(count)


@numba.njit(nogil=True, cache=True)
def _moments(at_risk: float, high: float, events: float) -> tuple[float, float]:
    """The hypergeometric mean and variance of one step's events among the high patients."""
    if at_risk <= 1:
        return events * high * at_risk, 0.0
    share = high / at_risk
    return events * share, events * share * (1 - share) * (at_risk - events) / (at_risk - 1)


@numba.njit(nogil=True, cache=True)
def _chi_square(excess: float, variance: float) -> float:
    return excess**2 / variance if variance > 1e-9 else 0.0
