"""Which terms each screen or feature subset can classify, and which of them others can too."""

import pandas as pd


def term_coverage(classifiers: pd.DataFrame) -> pd.DataFrame:
    """The classifiable rows of `term_classifiers`, with `also_in`: the other screens where that model succeeds."""
    rows = classifiers[classifiers["classifiable"]].sort_values(
        ["model", "term_id", "screen"], ignore_index=True
    )
    pairs = (
        rows[["model", "term_id", "screen"]]
        .reset_index()
        .merge(rows[["model", "term_id", "screen"]], on=["model", "term_id"])
    )
    others = pairs[pairs["screen_x"] != pairs["screen_y"]].groupby("index")["screen_y"].agg(", ".join)
    return rows.assign(also_in=others)
