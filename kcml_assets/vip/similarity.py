"""Similarities between wells, and the `Pair`: one variant's and its reference's wells against each other."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

Metric = Literal["pearson", "spearman", "cosine"]

BLOCKS = ("REF_REF", "VAR_REF", "VAR_VAR")
# Blocks are kept to be looked at, and a reference with hundreds of wells would repeat for each variant.
MOST_REPLICATES_SHOWN = 32


def unit_rows(profiles: np.ndarray, metric: Metric) -> np.ndarray:
    """Rows whose dot products are the similarities. A flat profile is like nothing: its row is zero."""
    if metric == "spearman":
        from scipy.stats import rankdata

        profiles = rankdata(profiles, axis=1)
    rows = np.array(profiles, dtype=np.float32)
    if metric != "cosine":
        rows -= rows.mean(axis=1, keepdims=True)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    rows /= np.where(lengths > 0, lengths, 1)[:, None]
    return rows


@dataclass(frozen=True)
class Pair:
    """The reference's wells come first. Wells with equal codes share a plate, or a position on the plate."""

    variant: str
    reference: str
    similarity: np.ndarray
    n_reference: int
    plates: np.ndarray
    positions: np.ndarray
    # False for ready similarities. Their `plates` only match up replicates with the same number.
    layout_known: bool = True

    @property
    def n_variant(self) -> int:
        return len(self.similarity) - self.n_reference

    def blocks(self, square: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The three `BLOCKS` of the similarities, or of another wells x wells matrix."""
        square, n = self.similarity if square is None else square, self.n_reference
        return square[:n, :n], square[:n, n:], square[n:, n:]

    def subset(self, reference: np.ndarray, variant: np.ndarray) -> "Pair":
        """The pair in which these wells play the reference and the variant."""
        wells = np.concatenate([reference, variant])
        similarity = self.similarity[np.ix_(wells, wells)]
        plates, positions = self.plates[wells], self.positions[wells]
        return replace(
            self, similarity=similarity, n_reference=len(reference), plates=plates, positions=positions
        )

    def shown(self) -> "Pair":
        reference = np.arange(self.n_reference)[:MOST_REPLICATES_SHOWN]
        return self.subset(reference, self.n_reference + np.arange(self.n_variant)[:MOST_REPLICATES_SHOWN])


def shared(codes: np.ndarray) -> np.ndarray:
    """Wells x wells: whether the two have the same code."""
    return codes[:, None] == codes


def off_diagonal(square: np.ndarray) -> np.ndarray:
    """Each row without its own column."""
    n = len(square)
    return square[~np.eye(n, dtype=bool)].reshape(n, n - 1)


def block_table(pairs: list[Pair]) -> pd.DataFrame:
    """The blocks a row an entry, as ready similarities are given. In VAR_REF, `i` is the reference's well."""
    blocks = [block for pair in pairs for block in pair.blocks()]
    sizes = [block.size for block in blocks]
    which = np.repeat(np.arange(len(blocks)), sizes)
    place = np.arange(len(which)) - (np.cumsum(sizes) - sizes)[which]
    i, j = np.divmod(place, np.array([block.shape[1] for block in blocks])[which])
    return pd.DataFrame(
        {
            "variant": pd.array([pair.variant for pair in pairs], dtype="str").take(which // 3),
            "reference": pd.array([pair.reference for pair in pairs], dtype="str").take(which // 3),
            "block": pd.array(BLOCKS, dtype="str").take(which % 3),
            "i": i,
            "j": j,
            "r": np.concatenate([block.ravel() for block in blocks]),
        }
    )
