"""The statistics that summarise a well's cells. Apart from their code, so that a study loads without numba."""

DISTRIBUTION = (
    "mean",
    "sd",
    "q05",
    "q25",
    "median",
    "q75",
    "q95",
    "range",
    "iqr",
    "skewness",
    "kurtosis",
    "bimodality",
)
VERSUS_CONTROLS = ("ks", "ranksum")
STATISTICS = (*DISTRIBUTION, *VERSUS_CONTROLS)

# The feature of a well that is its number of cells.
CELL_COUNT = "cells__count"
