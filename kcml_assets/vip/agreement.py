"""Calls set beside something else: known alleles, gene classes, or another assay of the same variants."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy import stats

from kcml_assets.vip.calls import IMPACTFUL

METHODS = ("call", "published_call")


def against_known(calls: pd.DataFrame, known: pd.DataFrame) -> pd.DataFrame:
    """`known` (`variant`, `known_call`) with the calls, which are missing for an allele that was not tested."""
    tested = calls[["variant", *METHODS]].set_axis(calls["variant"].str.casefold())
    tested = tested[~tested.index.duplicated()].reindex(known["variant"].str.casefold()).set_axis(known.index)
    return tested.assign(variant=tested["variant"].fillna(known["variant"]), known_call=known["known_call"])


def gene_classes(calls: pd.DataFrame, classes: Mapping[str, str]) -> pd.Series:
    """Each variant's class, as listed for the variant itself, else for its gene, else for its reference."""
    folded = {name.casefold(): label for name, label in classes.items()}
    variant, gene, reference = (
        calls[key].str.casefold().map(folded) for key in ("variant", "gene", "reference")
    )
    return variant.fillna(gene).fillna(reference).astype("str")


def side_by_side(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """The variants in both assays; the second's columns start with `other_`."""
    kept = [*METHODS, "variant_strength", "variant_median"]
    return first[["variant", *kept]].join(
        second.set_index("variant")[kept].add_prefix("other_"), "variant", "inner"
    )


def concordance(both: pd.DataFrame) -> pd.DataFrame:
    """For each method, how far two assays agree on the variants that both could decide."""
    rows = []
    for method, strength in zip(METHODS, ("variant_strength", "variant_median"), strict=True):
        calls = both[[method, f"other_{method}"]].dropna()
        calls = calls[(calls != "NI").all(axis=1)]
        first, second = calls.isin(IMPACTFUL).to_numpy().T
        table = [[(a & b).sum() for b in (second, ~second)] for a in (first, ~first)]
        strengths = both[[strength, f"other_{strength}"]].dropna()
        varied = len(strengths) > 2 and (strengths.nunique() > 1).all()
        correlation = stats.pearsonr(*strengths.to_numpy().T) if varied else (np.nan, np.nan)
        rows.append(
            {
                "method": method,
                "n_shared": len(both),
                "n_decided": len(calls),
                "n_same_impact": int((first == second).sum()),
                "n_same_call": int((calls[method] == calls[f"other_{method}"]).sum()),
                "chance_same_impact": (first.sum() * second.sum() + (~first).sum() * (~second).sum())
                / max(len(calls), 1),
                "impact_p": stats.fisher_exact(table, alternative="greater").pvalue,
                "strength_correlation": correlation[0],
                "strength_p": correlation[1],
            }
        )
    return pd.DataFrame(rows)
