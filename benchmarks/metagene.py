"""The metagene: its calibration on noise, its power, and its speed beside the same search on statsmodels."""

import time

import numpy as np
import pandas as pd
from scipy.stats import kstest
from statsmodels.duration.survfunc import survdiff

from benchmarks.harness import timed, write_page
from kcml_assets.validation.cohort.cox import adjusted_permutation_p
from kcml_assets.validation.cohort.logrank import chi_squares, outcome_of
from kcml_assets.validation.cohort.metagene import (
    LEAVE_ONE_OUT_SHARE,
    SIGNIFICANT,
    expression_states,
    find_metagene,
    select_genes,
)

PATIENTS, GENES = 577, 83
NOISE_COHORTS, PLANTED_COHORTS, PERMUTATIONS = 300, 40, 199
RULES = {"default": False, "published": True}


def simulated_cohort(
    seed: int, patients: int = PATIENTS, genes: int = GENES, planted: int = 0, hazard_ratio: float = 1
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """States, times and events. The hazard is raised where any of the first `planted` genes is on."""
    random = np.random.default_rng(seed)
    states = expression_states(random.normal(size=(patients, genes)))
    death = random.exponential(1000 / np.where(states[:planted].any(axis=0), hazard_ratio, 1))
    lost = random.exponential(250, patients)
    return states, np.minimum(death, lost).round(), death <= lost


def plain_selection(states: np.ndarray, days: np.ndarray, event: np.ndarray, gain: float) -> np.ndarray:
    """The same search, with one call to statsmodels for each log-rank test."""

    def statistic(on: np.ndarray, kept: np.ndarray | slice = slice(None)) -> float:
        return survdiff(days[kept], event[kept], on[kept])[0]

    selected, reached = np.zeros(len(states), dtype=bool), 0.0
    for gene in np.argsort([-statistic(state) for state in states], kind="stable"):
        on = states[selected].any(axis=0) | states[gene]
        if (trial := statistic(on)) > reached + gain:
            without = [statistic(on, rest) for rest in ~np.eye(len(days), dtype=bool)]
            if np.mean(np.greater(without, SIGNIFICANT)) > LEAVE_ONE_OUT_SHARE:
                selected[gene], reached = True, trial
    return selected


def _searches(
    cohorts: int, permutations: int, published: bool, planted: int = 0, hazard_ratio: float = 1
) -> pd.DataFrame:
    rows = []
    for seed in range(cohorts):
        states, days, event = simulated_cohort(seed, planted=planted, hazard_ratio=hazard_ratio)
        found = find_metagene(states, outcome_of(days, event), permutations, seed + cohorts, published)
        rows.append(
            (found.p_value, found.naive_p, found.selected[:planted].sum(), found.selected[planted:].sum())
        )
    return pd.DataFrame(rows, columns=["p", "naive", "right", "wrong"])


def calibration() -> pd.DataFrame:
    rows = []
    for rule, published in RULES.items():
        found = _searches(NOISE_COHORTS, PERMUTATIONS, published)
        shares = {
            "naive_p <= 0.05": (found["naive"] <= 0.05).mean(),
            "p_value <= 0.05": (found["p"] <= 0.05).mean(),
        }
        rows.append(
            {"Rule": rule, **shares, "KS test of uniformity, p": kstest(found["p"], "uniform").pvalue}
        )
    return pd.DataFrame(rows)


def confounded_p(seed: int, patients: int = PATIENTS, genes: int = GENES) -> dict[str, float]:
    """A metagene's p-values where the stage sets both the hazard and four genes, and no gene adds to it."""
    random = np.random.default_rng(seed)
    stage, expression = random.integers(1, 5, patients), random.normal(size=(patients, genes))
    expression[:, :4] += stage[:, None]
    death, lost = random.exponential(8000 * np.exp(-0.9 * stage)), random.exponential(250, patients)
    days, event, late = np.minimum(death, lost), death <= lost, stage == 4
    found = find_metagene(expression_states(expression), outcome_of(days, event), PERMUTATIONS, seed)
    in_stratum = chi_squares(found.searches.on.compress(late, axis=1), outcome_of(days[late], event[late]))
    return {
        "Alone": found.p_value,
        "Adjusted for stage": adjusted_permutation_p(
            days, event, pd.DataFrame({"stage": stage}), found.searches
        ),
        "Within stage 4": found.searches.p_value(in_stratum, event[late].sum() / event.sum()),
    }


def power() -> pd.DataFrame:
    rows = []
    for planted, ratio in ((3, 2.5), (3, 4), (6, 4)):
        for rule, published in RULES.items():
            found = _searches(PLANTED_COHORTS, PERMUTATIONS, published, planted, ratio)
            figures = {
                "p_value <= 0.05": (found["p"] <= 0.05).mean(),
                "Planted genes kept": found["right"].mean(),
                "Others kept": found["wrong"].mean(),
            }
            rows.append({"Planted genes": planted, "Hazard ratio": ratio, "Rule": rule, **figures})
    return pd.DataFrame(rows)


def speed() -> pd.DataFrame:
    rows = []
    for patients, genes in ((PATIENTS, GENES), (10 * PATIENTS, GENES), (PATIENTS, 10 * GENES)):
        states, days, event = simulated_cohort(0, patients, genes)
        outcome = outcome_of(days, event)
        ours, _ = timed(lambda: find_metagene(states, outcome, 1000, 0), time.process_time)  # noqa: B023
        rows.append({"Patients": patients, "Genes": genes, "1,000 permutations, s": ours})
    states, days, event = simulated_cohort(0)
    plain, selected = timed(lambda: plain_selection(states, days, event, SIGNIFICANT), time.process_time)
    assert (selected == select_genes(states, outcome_of(days, event), SIGNIFICANT)[0]).all()
    rows[0] |= {
        "One search on statsmodels, s": plain,
        "Ratio, a search": plain * 1001 / rows[0]["1,000 permutations, s"],
    }
    return pd.DataFrame(rows).astype(object).fillna("")


def main() -> None:
    write_page(
        "metagene",
        "The metagene",
        f"All cohorts are simulated: {PATIENTS} patients, {GENES} independent genes, and about one patient in five "
        "with an event. The rules are described in [the methods](../methods/biology.md#the-metagene).",
        "## On noise",
        f"{NOISE_COHORTS} cohorts in which no gene matters, {PERMUTATIONS} permutations each.",
        calibration(),
        "## When the stage explains it",
        "The stage raises the hazard and four of the genes. The share of 150 cohorts with `p_value` <= 0.05:",
        (pd.DataFrame(map(confounded_p, range(150))) <= 0.05).mean().to_frame().T,
        "## With a planted metagene",
        f"Means over {PLANTED_COHORTS} cohorts a row.",
        power(),
        "## Speed",
        "CPU seconds on one thread, after compiling. The peer is the same search on `statsmodels.duration.survdiff`; "
        "it selects the same genes.",
        speed(),
    )


if __name__ == "__main__":
    main()
