"""How many of an input's genes the gene table knows, as a measure for its checks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Measure

if TYPE_CHECKING:
    import pandas as pd


def share_mapped(source: object, resolved: pd.DataFrame) -> Measure:
    """`resolved` is from `GeneTable.resolve`. Each identifier counts once, and a blank one not at all."""
    named = resolved[resolved["identifier"] != ""].drop_duplicates("identifier")
    lost = named["identifier"][named["gene"].isna()]
    if named.empty:
        return Measure(0, f"{source}: it names no gene. Check which column holds them.")
    share = 1 - len(lost) / len(named)
    return Measure(share, f"{source}: only {share:.0%} of its genes map; not {', '.join(lost[:5])}.")
