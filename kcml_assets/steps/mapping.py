"""Whether an input's genes are known to the gene table, and to the screen."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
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


def require_screened(source: object, genes: pd.Series, screened: pd.Index) -> None:
    """An input that shares no gene with the screen names its genes in some other way."""
    if not screened.isin(genes.unique()).any():
        raise InputError(
            f"{source} holds no screened gene. It has {', '.join(genes.unique()[:4])}; the screen has "
            f"{', '.join(screened[:4])}. Check its column of genes, or set `genes` to the HGNC table, "
            "which translates identifiers."
        )
