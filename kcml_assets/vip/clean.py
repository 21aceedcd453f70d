"""Missing and constant values, dealt with before any similarity is taken."""

import numpy as np
import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.left_out import left_out_rows
from kcml_assets.vip.wells import Wells

MOST_MISSING = 0.3


def clean_wells(wells: Wells, features: pd.Index, standardize: bool) -> tuple[Wells, pd.Index, pd.DataFrame]:
    """The usable wells and features, and what was left out (`kind`, `item`, `reason`, `n_rows`).

    A gap takes its plate's median, which knows nothing of the well's allele and so cannot make an impact.
    """
    too_sparse = f"over {MOST_MISSING:.0%} missing"
    missing = np.isnan(wells.values)
    sparse = missing.mean(axis=0) > MOST_MISSING
    missing[:, sparse] = False
    empty = missing.sum(axis=1) > MOST_MISSING * (~sparse).sum()
    left_out = [("well", f"{w.plate} {w.well}", too_sparse, 1) for w in wells.layout[empty].itertuples()]
    reasons = np.full(len(features), "", object)
    by_controls = standardize and (~empty[wells.controls]).sum() > 1
    for rows, reason in (
        (wells.layout["control"].to_numpy(bool) | (not by_controls), "constant in the negative controls"),
        (True, "constant"),
    ):
        where = (rows & ~empty)[:, None]
        highest = np.fmax.reduce(wells.values, axis=0, where=where, initial=-np.inf)
        reasons[~(highest > np.fmin.reduce(wells.values, axis=0, where=where, initial=np.inf))] = reason
    reasons[sparse] = too_sparse
    kept = reasons == ""
    left_out += [("feature", name, why, 1) for name, why in zip(features[~kept], reasons[~kept], strict=True)]
    if kept.sum() < 3:
        raise InputError(
            f"a similarity needs at least 3 features, and {kept.sum()} of {len(features)} are left once the "
            f"constant ones and those {too_sparse} go. Check `features` and `controls`."
        )
    if empty.any() or not kept.all() or missing.any():
        wells = Wells(wells.layout[~empty].reset_index(drop=True), wells.values[np.ix_(~empty, kept)])
        _fill_gaps(wells)
    return wells, features[kept], left_out_rows(left_out)


def _fill_gaps(wells: Wells) -> None:
    for feature in np.flatnonzero(np.isnan(wells.values).any(axis=0)):
        column = pd.Series(wells.values[:, feature])
        by_plate = column.groupby(wells.plates).transform("median")
        wells.values[:, feature] = column.fillna(by_plate).fillna(column.median())
