"""The paper's greedy metagene with leave-one-out, and the permutations that give it an honest p-value."""

from dataclasses import dataclass

import numba
import numpy as np
from scipy.stats import chi2

from kcml_assets.validation.cohort.logrank import Outcome, chi_squares, leave_one_out, logrank

SIGNIFICANT = float(chi2.isf(0.05, 1))
LEAVE_ONE_OUT_SHARE = 0.85
# A metagene is on when any of its genes is. Were each on in half of the patients, a few would cover all.
ON_QUANTILE = 0.9
BLOCK = 250


@dataclass(frozen=True)
class Searches:
    """One search on the real cohort, in row 0, and the same search with expression dealt out at random."""

    on: np.ndarray  # searches x patients, bool
    # For each search, the chi-square that its genes had to gain to be kept.
    price: np.ndarray

    def p_value(self, statistics: np.ndarray, share_of_events: float = 1.0) -> float:
        """The real search's rank by any chi-square, net of its price. A part of the cohort pays its part."""
        net = statistics - share_of_events * self.price
        return float((net >= net[0] - 1e-9).mean())


@dataclass(frozen=True)
class Metagene:
    selected: np.ndarray  # genes, bool
    searches: Searches
    # The log-rank test of the metagene, which takes no account of the search.
    naive_p: float
    p_value: float


def expression_states(expression: np.ndarray, above: float | None = None) -> np.ndarray:
    """Genes x patients, from patients x genes: over the cut-off `above`, or else in the gene's top tenth."""
    cutoffs = np.quantile(expression, ON_QUANTILE, axis=0) if above is None else above
    return np.ascontiguousarray((expression > cutoffs).T)


def find_metagene(
    states: np.ndarray, outcome: Outcome, permutations: int, seed: int, published: bool = False
) -> Metagene:
    """Search once on the real outcomes, and again from scratch on each permutation of them.

    A gene must raise the chi-square by a significant amount. As `published` it need only leave the test
    significant, so genes pile up until any real signal is diluted to the threshold.
    """
    gain = -np.inf if published else SIGNIFICANT
    random, patients = np.random.default_rng(seed), np.arange(states.shape[1])
    blocks = [_search_each(states, outcome, gain, patients[None])]
    for done in range(0, permutations, BLOCK):
        orders = random.permuted(np.tile(patients, (min(BLOCK, permutations - done), 1)), axis=1)
        blocks.append(_search_each(states, outcome, gain, orders))
    on, sizes = map(np.concatenate, zip(*blocks, strict=True))
    searches, statistics = Searches(on, max(gain, 0) * sizes.clip(1)), chi_squares(on, outcome)
    selected = select_genes(states, outcome, gain)[0]
    return Metagene(selected, searches, chi2.sf(statistics[0], 1), searches.p_value(statistics))


@numba.njit(nogil=True, cache=True)
def select_genes(states: np.ndarray, outcome: Outcome, gain: float) -> tuple[np.ndarray, np.ndarray]:
    """Try each gene once, strongest first. Returns the genes kept, and the patients in whom any is on.

    A gene stays if it adds over `gain` to the chi-square, and over 85% of leave-one-out tests are significant.
    If none stays the patients are the strongest gene's, so that failed searches can still be ranked.
    """
    order = np.argsort(-chi_squares(states, outcome), kind="mergesort")
    selected, on = np.zeros(len(states), dtype=np.bool_), np.zeros(states.shape[1], dtype=np.bool_)
    reached = 0.0
    for gene in order:
        trial = on | states[gene]
        statistic = logrank(trial, outcome)[1]
        worthwhile = statistic > max(reached + gain, 0.0)
        if worthwhile and (leave_one_out(trial, outcome) > SIGNIFICANT).mean() > LEAVE_ONE_OUT_SHARE:
            selected[gene], on, reached = True, trial, statistic
    return selected, on if reached else states[order[0]].copy()


@numba.njit(nogil=True, cache=True)
def _search_each(
    states: np.ndarray, outcome: Outcome, gain: float, orders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    found, sizes = np.empty(orders.shape, dtype=np.bool_), np.empty(len(orders))
    for row in range(len(orders)):
        order = orders[row]
        dealt = Outcome(outcome.last_step[order], outcome.event[order], outcome.at_risk, outcome.events)
        selected, on = select_genes(states, dealt, gain)
        sizes[row] = selected.sum()
        for patient in range(len(order)):
            found[row, order[patient]] = on[patient]
    return found, sizes
