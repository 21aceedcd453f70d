"""Signature scores ("Transcription-based signatures"), and their correlation with reference signatures."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from kcml_assets.validation.cohort.multiplicity import q_values

GeneSets = Mapping[str, Sequence[str]]


def z_scores(values: np.ndarray) -> np.ndarray:
    """Of each column. One that is constant, as a gene can be in part of a cohort, becomes zeros."""
    return (values - values.mean(axis=0)) / values.std(axis=0, ddof=1).clip(1e-6)


def signature_score(expression: pd.DataFrame, genes: Sequence[str]) -> np.ndarray:
    """The mean of the genes' z-scores, so that each gene counts the same."""
    return z_scores(expression[list(genes)].to_numpy()).mean(axis=1)


def signature_correlations(expression: pd.DataFrame, sets: GeneSets, references: GeneSets) -> pd.DataFrame:
    """Spearman's test of each set with each reference, less shared genes, which would correlate with themselves."""
    scores = {
        tuple(genes): signature_score(expression, genes)
        for genes in (*sets.values(), *references.values())
        if genes
    }
    rows = []
    for name, genes in sets.items():
        for reference, others in references.items():
            if reference == name:
                continue
            shared = set(genes) & set(others)
            own = [[gene for gene in side if gene not in shared] for side in (genes, others)]
            row: dict[str, object] = {"gene_set": name, "reference": reference, "n_shared": len(shared)}
            if all(own):
                test = spearmanr(
                    *(signature_score(expression, side) if shared else scores[tuple(side)] for side in own)
                )
                row |= {"rho": test.statistic, "p_value": test.pvalue}
            else:
                row["reason"] = "one side has no measured gene of its own"
            rows.append(row)
    table = pd.DataFrame(rows, columns=["gene_set", "reference", "n_shared", "rho", "p_value", "reason"])
    return table.assign(q_value=q_values(table["p_value"]))
