"""The sealed test genes: one split that serves every term, screen, snapshot and model."""

import hashlib
from collections.abc import Iterable

import numpy as np

SEALED_SHARE = 0.3


def stable_hash(text: str, seed: int) -> int:
    """64 bits that depend only on `text` and `seed`, on any machine."""
    return int.from_bytes(hashlib.blake2b(f"{seed}:{text}".encode(), digest_size=8).digest(), "big")


def seal(gene_ids: Iterable[str], seed: int) -> np.ndarray:
    """Mark the genes that no choice may look at. A gene's lot does not depend on the other genes."""
    return np.array([stable_hash(gene, seed) < SEALED_SHARE * 2**64 for gene in gene_ids], dtype=bool)
