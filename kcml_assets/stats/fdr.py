"""The false discovery rate at which every claim is made."""

import pandas as pd
from scipy.stats import false_discovery_control

FDR = 0.05


def q_values(p: pd.Series) -> pd.Series:
    """Benjamini-Hochberg over the p-values that exist."""
    tested = p.dropna()
    return pd.Series(false_discovery_control(tested.to_numpy(float)), tested.index, float).reindex(p.index)
