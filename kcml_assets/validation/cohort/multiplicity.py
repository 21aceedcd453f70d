"""The FDR over a cohort's tests, and how many random draws it takes for a lone finding to survive it."""

import numpy as np
import pandas as pd

from kcml_assets.stats import fdr

DRAWS_A_TEST = 40
MOST_EXTRA = 10


def q_values(p: pd.Series) -> pd.Series:
    """Benjamini-Hochberg. A test that failed counts as p = 1, since the data may be why it failed."""
    return fdr.q_values(p.astype(float).fillna(1)).where(p.notna())


def draws_for(tests: int, at_least: int) -> int:
    """Enough that the smallest p-value gives q = 0.025 on its own, up to ten times `at_least`."""
    return int(np.clip(DRAWS_A_TEST * tests, at_least, MOST_EXTRA * at_least))
