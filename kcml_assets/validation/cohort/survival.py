"""Survival by gene set: Kaplan-Meier, log-rank and Cox for its signature and its metagene, with their FDR."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kcml_assets.compute import Compute
from kcml_assets.validation.cohort.cox import (
    NoFitError,
    adjusted_permutation_p,
    cox_model,
    design_matrix,
)
from kcml_assets.validation.cohort.kaplan_meier import compare_states, survival_curves
from kcml_assets.validation.cohort.logrank import MIN_EVENTS, Outcome, chi_squares, outcome_of
from kcml_assets.validation.cohort.markers import (
    NOT_MEASURED,
    Cohort,
    Marker,
    cytoband_neighbours,
    metagene_marker,
    signature_marker,
)
from kcml_assets.validation.cohort.metagene import Metagene, expression_states, find_metagene
from kcml_assets.validation.cohort.multiplicity import draws_for, q_values
from kcml_assets.validation.cohort.signatures import GeneSets

NO_GENE_SET = "covariates alone"
MODELS = 3

CURVES = ["gene_set", "marker", "stratum", "state", "time", "n_at_risk", "survival", "ci_low", "ci_high"]
LOGRANK = ["gene_set", "marker", "stratum", "n_high", "n_low", "n_events", "worse", "chi_square", "naive_p",
           "p_value", "reason"]  # fmt: skip
COX = ["gene_set", "marker", "adjusted_for", "variable", "n_patients", "n_events", "hazard_ratio", "ci_low",
       "ci_high", "wald_z", "naive_p", "p_value", "proportional_hazards_p", "reason"]  # fmt: skip
METAGENES = ["gene_set", "n_genes", "n_selected", "n_permutations", "naive_p", "p_value", "reason"]


@dataclass(frozen=True)
class SurvivalResults:
    curves: pd.DataFrame
    logrank: pd.DataFrame
    cox: pd.DataFrame
    metagenes: pd.DataFrame
    metagene_genes: pd.DataFrame


def survival_tests(
    cohort: Cohort, sets: GeneSets, permutations: int, seed: int, compute: Compute, published: bool = False
) -> SurvivalResults:
    """Every set has a row in each table of tests: figures, or the reason for their absence."""
    groups, covariates = cohort.groups(), design_matrix(cohort.covariates)
    permutations = draws_for(2 * len(sets) * max(len(groups), MODELS), permutations)
    shared = (outcome_of(cohort.time, cohort.event), permutations, seed, published)
    states = [
        expression_states(cohort.expression[list(genes)].to_numpy(), cohort.expressed_above)
        for genes in sets.values()
    ]

    curves, logrank, cox, metagenes, members = [], [], [], [], []
    if covariates.shape[1]:
        alone = cox_model(cohort.time, cohort.event, covariates)
        cox.append(alone.assign(gene_set=NO_GENE_SET, marker="none", adjusted_for="covariates"))
    for (name, genes), found in zip(
        sets.items(), compute.map(_search, shared, states, "Gene sets"), strict=True
    ):
        signature, metagene = signature_marker(cohort, genes), metagene_marker(cohort, genes, found)
        row = {
            "gene_set": name,
            "n_genes": len(genes),
            "n_selected": len(metagene.genes),
            "reason": metagene.reason,
        }
        if isinstance(found, Metagene):
            row |= {"n_permutations": permutations, "naive_p": found.naive_p, "p_value": found.p_value}
        metagenes.append(row)
        members += [(name, gene) for gene in metagene.genes]
        for marker in (signature, metagene):
            labels = {"gene_set": name, "marker": marker.name}
            cox += [rows.assign(**labels) for rows in _cox_models(cohort, marker, covariates)]
            for stratum, within in groups.items():
                test = _logrank(cohort, marker, within)
                logrank.append({**labels, "stratum": stratum, **test})
                if "reason" not in test:
                    drawn = survival_curves(cohort.time[within], cohort.event[within], marker.high[within])
                    curves.append(drawn.assign(**labels, stratum=stratum))

    tests, models = pd.DataFrame(logrank, columns=LOGRANK), _stacked(cox, COX)
    searched = pd.DataFrame(metagenes, columns=METAGENES)
    return SurvivalResults(
        _stacked(curves, CURVES),
        tests.assign(q_value=q_values(tests["p_value"])),
        models.assign(q_value=q_values(models.loc[models["variable"] == models["marker"], "p_value"])),
        searched.assign(q_value=q_values(searched["p_value"])),
        pd.DataFrame(members, columns=["gene_set", "gene"]),
    )


def _stacked(parts: list[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    return (pd.concat(parts, ignore_index=True) if parts else pd.DataFrame()).reindex(columns=columns)


def _search(shared: tuple[Outcome, int, int, bool], states: np.ndarray) -> Metagene | str:
    """The metagene, or why there can be none."""
    n_events = shared[0].event.sum()
    if not len(states):
        return NOT_MEASURED
    if n_events < MIN_EVENTS:
        return f"too few events: {n_events}, where {MIN_EVENTS} are needed"
    return find_metagene(states, *shared)


def _logrank(cohort: Cohort, marker: Marker, within: np.ndarray) -> dict:
    if marker.reason:
        return {"reason": marker.reason}
    time, event = cohort.time[within], cohort.event[within]
    test = compare_states(time, event, marker.high[within])
    if marker.searches and "reason" not in test:
        statistics = chi_squares(marker.searches.on.compress(within, axis=1), outcome_of(time, event))
        test["p_value"] = marker.searches.p_value(statistics, event.sum() / cohort.event.sum())
    return test


def _cox_models(cohort: Cohort, marker: Marker, covariates: pd.DataFrame) -> Iterator[pd.DataFrame]:
    models = {"nothing": pd.DataFrame(index=cohort.expression.index)}
    if covariates.shape[1]:
        models["covariates"] = covariates.rename(columns={marker.name: f"clinical {marker.name}"})
    if len(cohort.cancer_genes):
        models["cytoband"] = cytoband_neighbours(cohort, marker)
    for adjusted_for, adjusters in models.items():
        yield _cox_rows(cohort, marker, adjusted_for, adjusters).assign(adjusted_for=adjusted_for)


def _cox_rows(cohort: Cohort, marker: Marker, adjusted_for: str, adjusters: pd.DataFrame) -> pd.DataFrame:
    reason = marker.reason
    if not reason and adjusted_for == "cytoband" and adjusters.empty:
        reason = "no measured cancer gene shares a band with its genes"
    if not reason:
        design = pd.concat([pd.Series(marker.value, adjusters.index, name=marker.name), adjusters], axis=1)
        rows = cox_model(cohort.time, cohort.event, design)
        try:
            if marker.searches and "reason" not in rows:
                rows.loc[0, "p_value"] = adjusted_permutation_p(
                    cohort.time, cohort.event, adjusters, marker.searches
                )
            return rows
        except NoFitError as error:
            reason = str(error)
    return pd.DataFrame([{"variable": marker.name, "reason": reason}])
