from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight

from benchmarks.metagene import confounded_p, simulated_cohort
from kcml_assets.compute import Compute
from kcml_assets.validation.cohort.cox import adjusted_permutation_p, cox_model, design_matrix
from kcml_assets.validation.cohort.kaplan_meier import survival_curves
from kcml_assets.validation.cohort.logrank import outcome_of
from kcml_assets.validation.cohort.markers import Cohort
from kcml_assets.validation.cohort.metagene import find_metagene
from kcml_assets.validation.cohort.survival import survival_tests


@pytest.fixture(scope="module")
def cohort():
    """The oncogene drives survival. Its passenger shares its amplicon; the noise genes do nothing."""
    random = np.random.default_rng(0)
    expression = pd.DataFrame(random.normal(size=(300, 5)), columns=["ONC", "PASSENGER", "FAR", "N1", "N2"])
    expression["PASSENGER"] += 1.5 * expression["ONC"]
    clinical = pd.DataFrame(
        {"age": random.normal(60, 10, 300), "site": random.choice(["left", "x'; --"], 300)}
    )
    death, lost = random.exponential(100 * np.exp(-expression["ONC"])), random.exponential(100, 300)
    locations = pd.Series({"ONC": "8q24.21", "PASSENGER": "8q24.3", "FAR": "8q22.1"})
    time = np.minimum(death, lost).round()
    return Cohort(
        expression, time, death <= lost, clinical, clinical[["site"]], None, ["ONC", "FAR"], locations
    )


def test_cox_matches_statsmodels(cohort):
    design = design_matrix(cohort.covariates.assign(gene=cohort.expression["ONC"] / 1000))
    design.loc[:9, "age"] = np.nan
    ours = cox_model(cohort.time, cohort.event, design)
    theirs = PHReg(cohort.time[10:], design[10:].to_numpy(), cohort.event[10:], ties="efron").fit()
    assert (ours["n_patients"] == 290).all()
    np.testing.assert_allclose(ours["wald_z"], theirs.tvalues, atol=1e-5)
    np.testing.assert_allclose(ours["p_value"], theirs.pvalues, rtol=1e-4)
    np.testing.assert_allclose(np.log(ours.loc[:1, ["ci_low", "ci_high"]]), theirs.conf_int()[:2], atol=1e-5)


def test_curves_match_statsmodels(cohort):
    high = cohort.expression["ONC"].to_numpy() > 0
    curve = survival_curves(cohort.time, cohort.event, high).query("state == 'high'").set_index("time")
    theirs = SurvfuncRight(cohort.time[high], cohort.event[high])
    np.testing.assert_allclose(
        curve.loc[theirs.surv_times, ["survival", "n_at_risk"]].T,
        [theirs.surv_prob, theirs.n_risk],
        atol=1e-12,
    )


def test_crossing_hazards_fail_the_proportional_hazards_check():
    random = np.random.default_rng(0)
    design = pd.DataFrame({"crossing": np.arange(300) % 2, "steady": random.normal(size=300)})
    time = random.weibull(np.where(design["crossing"], 0.6, 2))
    p = cox_model(time, np.ones(300, dtype=bool), design)["proportional_hazards_p"]
    assert p[0] < 1e-4 < 0.05 < p[1]


@pytest.mark.parametrize(
    ("columns", "reason"),
    [
        (lambda c: {"x": np.ones(300)}, "the same in every patient"),
        (lambda c: {"x": c.expression["N1"], "y": 2 * c.expression["N1"]}, "collinear"),
        (lambda c: {"x": c.event.astype(float)}, "does not converge"),
        (lambda c: {"x": c.expression["N1"].where(np.arange(300) < 8)}, "too few events"),
    ],
)
def test_a_failed_fit_is_a_row_with_its_reason(cohort, columns, reason):
    assert reason in cox_model(cohort.time, cohort.event, pd.DataFrame(columns(cohort)))["reason"].item()


def test_a_passenger_falls_to_its_cytoband_and_noise_finds_nothing(cohort):
    sets = {"passenger": ["PASSENGER"], "noise": ["N1", "N2"], "absent": []}
    results = survival_tests(cohort, sets, 100, 0, Compute(workers=1))
    cox = results.cox.set_index(["gene_set", "marker", "adjusted_for", "variable"]).sort_index()
    assert cox.loc[("passenger", "signature", "covariates", "signature"), "q_value"] < 1e-6
    adjusted = cox.loc[("passenger", "signature", "cytoband"), "p_value"]
    assert adjusted.index.tolist() == ["ONC", "signature"]
    assert adjusted["ONC"] < 0.001 < 0.05 < adjusted["signature"]
    logrank = results.logrank.set_index(["gene_set", "marker"]).sort_index()
    assert logrank.loc[("passenger", "signature"), "worse"].tolist() == ["high"] * 3
    assert not (logrank.loc["noise", "q_value"] < 0.05).any()
    assert set(logrank.loc["absent", "reason"]) == {"none of its genes is measured"}


def test_too_few_events_give_reasons_everywhere(cohort):
    sparse = replace(cohort, event=cohort.event & (np.arange(300) < 6), cancer_genes=())
    results = survival_tests(sparse, {"set": ["ONC", "N1"]}, 100, 0, Compute(workers=1))
    for table in (results.logrank, results.cox, results.metagenes):
        assert table["reason"].str.startswith("too few events").all()


def test_a_metagene_that_only_tracks_the_stage_does_not_survive_adjustment():
    found = (pd.DataFrame([confounded_p(seed, genes=12) for seed in range(25)]) <= 0.05).mean()
    assert found["Alone"] > 0.9
    assert found[["Adjusted for stage", "Within stage 4"]].max() < 0.1


def test_a_real_metagene_survives_adjustment():
    states, time, event = simulated_cohort(0, genes=20, planted=2, hazard_ratio=5)
    searches = find_metagene(states, outcome_of(time, event), 199, seed=0).searches
    age = pd.DataFrame({"age": np.random.default_rng(1).normal(size=len(time))})
    assert adjusted_permutation_p(time, event, age, searches) == 1 / 200
