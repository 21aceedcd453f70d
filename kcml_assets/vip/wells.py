"""An experiment's wells: where they are, what they hold, and their profiles."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from kcml_assets.stats.medians import row_medians
from kcml_assets.vip.similarity import Pair


@dataclass(frozen=True)
class Wells:
    """`layout` has a row for each row of `values`: `plate`, `well`, `allele`, and whether it is a `control`.

    With `plate_row` and `plate_column` too, a smooth position effect can be removed.
    """

    layout: pd.DataFrame
    values: np.ndarray

    @cached_property
    def plates(self) -> np.ndarray:
        return pd.factorize(self.layout["plate"], sort=True)[0]

    @cached_property
    def positions(self) -> np.ndarray:
        return pd.factorize(self.layout["well"], sort=True)[0]

    @cached_property
    def controls(self) -> np.ndarray:
        return self.rows(self.layout["control"].to_numpy(bool))

    @cached_property
    def alleles(self) -> dict[str, np.ndarray]:
        """Each allele's rows."""
        rows = self.rows(np.ones(len(self.layout), dtype=bool))
        groups = self.layout.iloc[rows].groupby("allele").indices
        return {str(allele): rows[groups[allele]] for allele in sorted(groups)}

    def rows(self, chosen: np.ndarray) -> np.ndarray:
        """Row numbers by plate and position, so that nothing depends on the order of a file's rows."""
        order = np.lexsort((self.positions, self.plates))
        return order[chosen[order]]

    def take(self, rows: np.ndarray | slice) -> "Wells":
        return Wells(self.layout.iloc[rows].reset_index(drop=True), self.values[rows])

    def pair(self, reference: np.ndarray, variant: np.ndarray) -> Pair:
        """Two sets of rows as a nameless pair. The values must be `unit_rows`."""
        rows = np.concatenate([reference, variant])
        values = self.values[rows]
        similarity = (values @ values.T).astype(np.float64)
        return Pair("", "", similarity, len(reference), self.plates[rows], self.positions[rows])


def allele_profiles(wells: Wells) -> pd.DataFrame:
    """Each allele's median over its replicates."""
    profiles = np.empty((len(wells.alleles), wells.values.shape[1]), np.float32)
    for profile, rows in zip(profiles, wells.alleles.values(), strict=True):
        profile[:] = row_medians(wells.values[rows].T)
    return pd.DataFrame(profiles, list(wells.alleles), copy=False)
