"""For a predicted gene, the term's annotated genes whose phenotypes it most resembles."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from kcml_assets.classifiers.fusion import Screen
from kcml_assets.classifiers.space import fit_space

LOOKALIKES = 3


class Resemblance:
    """Cosine similarity of half-whitened profiles, averaged over the screens that hold the predicted gene."""

    def __init__(self, screens: Sequence[Screen], n_genes: int) -> None:
        blocks = []
        self.n_screens = np.zeros(n_genes)
        for screen in screens:
            direction, _ = fit_space(screen.profiles).place(screen.profiles)
            blocks.append(np.zeros((n_genes, direction.shape[1]), np.float32))
            blocks[-1][screen.genes] = direction
            self.n_screens[screen.genes] += 1
        self.directions = np.hstack(blocks)

    def lookalikes(self, genes: np.ndarray, members: np.ndarray, most: int = LOOKALIKES) -> pd.DataFrame:
        """Rows of `gene`, `position`, `lookalike` and a positive `similarity`. All genes are positions."""
        similarity = self.directions[genes] @ self.directions[members].T / self.n_screens[genes, None]
        similarity[genes[:, None] == members] = 0
        best = np.argsort(-similarity, axis=1, kind="stable")[:, :most]
        rows = pd.DataFrame(
            {
                "gene": genes.repeat(best.shape[1]),
                "position": np.tile(np.arange(1, best.shape[1] + 1), len(genes)),
                "lookalike": members[best].ravel(),
                "similarity": np.take_along_axis(similarity, best, axis=1).ravel().clip(max=1),
            }
        )
        return rows[rows["similarity"] > 0]
