"""Simpler ways to rank the sealed genes, which a model must beat. Each gives terms x sealed genes.

The KCML paper's are random gene sets, k-means, self-organising maps and correlation (its Figure 2C-D).
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse
from threadpoolctl import threadpool_limits

from kcml_assets.classifiers.fits import Problem
from kcml_assets.classifiers.gate import skip_reasons
from kcml_assets.stats.components import principal_axes
from kcml_assets.stats.neighbours import searches

RANDOM_SETS, RANDOM_SET_SIZE = 100, 200
COMPONENTS = 100
# The grid of each self-organising map; k-means gets as many clusters.
MAPS = ((2, 5), (5, 5), (5, 10), (10, 10), (10, 20))
MAP_STEPS = 5000
MIN_CORRELATION = 0.9
NEIGHBOURS = 50
# A group's rate starts from its surroundings', which weighs as much as this many genes.
PRIOR_GENES = 10
BLOCK = 512

Ranking = Callable[[Problem], np.ndarray]


def rankings(
    clusters: Mapping[str, np.ndarray], annotation_counts: np.ndarray, locations: pd.Series, plates: pd.Series
) -> dict[str, Ranking]:
    """Every baseline by name, slowest first. Position and plate need two known values to say anything."""
    found: dict[str, Ranking] = {
        "logistic_regression": logistic_regression,
        "nearest_neighbours": nearest_neighbours,
        "correlation": correlation,
        **{name: partial(group_rates, levels=[cluster]) for name, cluster in clusters.items()},
        "phenotype_strength": phenotype_strength,
        "annotation_count": partial(same_for_all_terms, values=annotation_counts),
    }
    if (bands := cytobands(locations))[-1].nunique() > 1:
        found["chromosome_position"] = partial(group_rates, levels=bands)
    if plates.nunique() > 1:
        found["library_plate"] = partial(group_rates, levels=[plates])
    return found


def random_sets(problem: Problem) -> Problem:
    """The problem with random gene sets for terms: of 200 genes, or half of a screen with under 400."""
    n_genes = len(problem.sealed)
    first = np.arange(n_genes) < min(RANDOM_SET_SIZE, n_genes // 2)
    labels = np.random.default_rng([problem.seed, 1]).permuted(np.tile(first, (RANDOM_SETS, 1)), axis=1)
    usable = np.flatnonzero([reason is None for reason in skip_reasons(labels, problem.sealed)])
    return replace(problem, labels=labels[usable], term_ids=[f"random_{row + 1:03d}" for row in usable])


def leading_components(profiles: np.ndarray) -> np.ndarray:
    centred = profiles - profiles.mean(axis=0)
    return centred @ principal_axes(centred, COMPONENTS)[1].astype(np.float32)


def clusterings(profiles: np.ndarray, seed: int) -> dict[str, np.ndarray]:
    """Each gene's cluster, by k-means and by self-organising map at 10 to 200 clusters. Uses no label."""
    from minisom import MiniSom
    from sklearn.cluster import KMeans
    from sklearn.metrics import pairwise_distances_argmin

    found = {}
    # With more threads, k-means adds up its centres in whatever order they finish.
    with threadpool_limits(1):
        components = leading_components(profiles)
        distinct = len(np.unique(components, axis=0))
        for rows, columns in MAPS:
            if (size := rows * columns) > distinct:
                break
            found[f"kmeans_{size}"] = KMeans(size, max_iter=50, random_state=seed).fit_predict(components)
            som = MiniSom(rows, columns, components.shape[1], sigma=rows / 2, random_seed=seed)
            som.random_weights_init(components)
            shuffled = np.random.default_rng(seed).permutation(len(components))
            som.train(components[shuffled], min(MAP_STEPS, 2 * len(components)))
            found[f"som_{size}"] = pairwise_distances_argmin(components, som.get_weights().reshape(size, -1))
    return found


def group_rates(problem: Problem, levels: Sequence[np.ndarray | pd.Series]) -> np.ndarray:
    """The share of members among the training genes of each gene's group.

    `levels` run from coarse to fine, and each is shrunk towards the one before. A missing group says nothing.
    """
    training = problem.labels[:, ~problem.sealed]
    members = sparse.csr_array(training).astype(np.float32)
    rates = training.mean(axis=1, keepdims=True, dtype=np.float32)
    for level in levels:
        codes, names = pd.factorize(level)
        placed = np.flatnonzero(codes >= 0)
        groups = sparse.csr_array(
            (np.ones(len(placed), np.float32), (placed, codes[placed])), shape=(len(codes), len(names) + 1)
        )[~problem.sealed]
        hits, sizes, own = (members @ groups).toarray(), groups.sum(axis=0), codes[problem.sealed]
        rates = (hits[:, own] + PRIOR_GENES * rates) / (sizes[own] + PRIOR_GENES)
    return rates


def cytobands(locations: pd.Series) -> list[pd.Series]:
    """Chromosome position from coarse to fine: 19q13.43 is on arm 19q, in band 19q13."""
    levels = locations.astype("str").str.extract(r"^(((mitochondria|[\dXY]+[pq])\d*)(?:\.\d+)?)")
    return [levels[2], levels[1], levels[0]]


def correlation(problem: Problem) -> np.ndarray:
    """How many training members correlate with the gene above 0.9."""
    centred = problem.profiles - problem.profiles.mean(axis=1, keepdims=True)
    return _votes(problem, centred, lambda cosines: cosines > MIN_CORRELATION)


def nearest_neighbours(problem: Problem) -> np.ndarray:
    """The votes of the 50 training genes nearest by cosine, which fall in a straight line to the 51st."""

    def weigh(cosines: np.ndarray) -> np.ndarray:
        beyond = -min(NEIGHBOURS + 1, cosines.shape[1])
        return cosines - np.partition(cosines, beyond)[:, [beyond]]

    return _votes(problem, problem.profiles, weigh)


def logistic_regression(problem: Problem, iterations: int = 25) -> np.ndarray:
    """scikit-learn's default model (L2, C = 1) on the leading components, for all terms in one L-BFGS run."""
    from scipy.optimize import minimize

    components = leading_components(problem.profiles)
    design = np.column_stack([components, np.ones(len(components))]).astype(np.float32)
    inputs, members = design[~problem.sealed], problem.labels[:, ~problem.sealed]
    penalised = np.arange(design.shape[1]) < components.shape[1]
    rate = members.mean(axis=1, keepdims=True)
    start, moments = np.log(rate / (1 - rate)) * ~penalised, members @ inputs
    # In units of the curvature at the start, all terms converge together.
    unit = (rate * (1 - rate) * np.square(inputs).sum(axis=0) + penalised) ** -0.5

    def loss_and_gradient(position: np.ndarray) -> tuple[float, np.ndarray]:
        weights = start + unit * position.reshape(unit.shape)
        loss, gradient = (weights * (weights * penalised / 2 - moments)).sum(), weights * penalised - moments
        for first in range(0, len(weights), 32):
            odds = np.exp((weights[first : first + 32].astype(np.float32) @ inputs.T).clip(-60, 60))
            loss += np.log(1 + odds).sum(dtype=float)
            gradient[first : first + 32] += (odds / (1 + odds)) @ inputs
        return loss, (gradient * unit).ravel()

    found = minimize(
        loss_and_gradient, np.zeros(unit.size), jac=True, method="L-BFGS-B", options={"maxiter": iterations}
    )
    return (start + unit * found.x.reshape(unit.shape)).astype(np.float32) @ design[problem.sealed].T


def phenotype_strength(problem: Problem) -> np.ndarray:
    """The length of the gene's profile, whatever the term."""
    return same_for_all_terms(problem, np.linalg.norm(problem.profiles, axis=1))


def same_for_all_terms(problem: Problem, values: np.ndarray) -> np.ndarray:
    return np.broadcast_to(values[problem.sealed], (len(problem.labels), problem.sealed.sum()))


def _votes(problem: Problem, profiles: np.ndarray, weigh: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`weigh` turns the cosines of sealed genes x training genes into votes, of which the positive count."""
    unit = profiles / np.linalg.norm(profiles, axis=1, keepdims=True).clip(min=1e-12)
    sealed, training = unit[problem.sealed], unit[~problem.sealed]
    members = sparse.csr_array(problem.labels[:, ~problem.sealed].T).astype(np.float32)
    votes = np.empty((len(problem.labels), len(sealed)), np.float32)
    for genes, candidates in searches(sealed, training):
        voters, their_terms = training[candidates], members[candidates]
        for block in np.split(genes, range(BLOCK, len(genes), BLOCK)):
            weights = weigh(sealed[block] @ voters.T)
            # SciPy's own conversion looks at the dense block several times.
            cells = np.flatnonzero(weights > 0)
            cast = sparse.csr_array((weights.ravel()[cells], np.divmod(cells, len(voters))), weights.shape)
            votes[:, block] = (cast @ their_terms).T.toarray()
    return votes
