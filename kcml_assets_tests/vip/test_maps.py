"""Single cells, UMAP, the allele matrix and CCA."""

import numpy as np
import pandas as pd
import pytest
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors

from kcml_assets.stats.neighbours import euclidean_neighbours
from kcml_assets.vip import cca
from kcml_assets.vip.allele_map import map_alleles
from kcml_assets.vip.cells import CLASSES, Population, class_counts, population, spherize_controls
from kcml_assets.vip.normalize import Recipe
from kcml_assets.vip.umap import fuzzy_graph, umap
from kcml_assets.vip.wells import Wells


def clusters(n, features=12, apart=3.0, seed=0):
    random = np.random.default_rng(seed)
    return [random.normal(size=(n, features)) + apart * random.normal(size=features) for _ in range(3)]


def test_cell_classes_equal_scikit_learns_neighbours():
    values = clusters(400, apart=0.4)
    neighbours = NearestNeighbors(n_neighbors=5, metric="cosine").fit(np.vstack(values)).kneighbors()[1]
    names = np.array(["reference", "variant", "control"])
    expected = pd.Series(["+".join(names[np.unique(row // 400)]) for row in neighbours]).value_counts()
    counts = class_counts(*(Population(each, np.zeros(400, int)) for each in values))
    assert dict(zip(CLASSES, counts, strict=True)) == expected.to_dict()


def test_well_effects_and_population_sizes_make_no_pure_cells():
    random, populations = np.random.default_rng(0), []
    for number, size in enumerate((300, 2000, 600)):
        well = random.integers(30, size=size)
        values = random.normal(size=(size, 200)) + random.normal(size=(30, 200))[well]
        populations.append(Population(values, well + 30 * number))
    counts = dict(zip(CLASSES, class_counts(*populations), strict=True))
    assert sum(counts.values()) == 900
    assert counts["reference"] + counts["variant"] + counts["control"] < 0.25 * 900


def test_control_cells_in_the_graph_are_like_any_unperturbed_cells():
    random = np.random.default_rng(0)
    well = np.arange(200) // 10
    layout = pd.DataFrame({"plate": "P", "well": well, "allele": "E", "control": True})
    controls, others = (
        Wells(layout, (random.normal(size=(200, 300)) + random.normal(size=(20, 300))[well]).astype("f"))
        for _ in range(2)
    )
    normalizer, held_out = spherize_controls(controls, Recipe(), 0)
    spreads = [population(cells, held_out, normalizer, 0).values.std() for cells in (controls, others)]
    assert spreads[0] == pytest.approx(spreads[1], rel=0.05)


def test_neighbours_equal_scikit_learns_and_the_graph_is_symmetric():
    points = np.vstack(clusters(400))
    distances, index = NearestNeighbors(n_neighbors=14).fit(points).kneighbors()
    found, found_distances = euclidean_neighbours(points, 14)
    assert (found == index).mean() > 0.999
    np.testing.assert_allclose(found_distances, distances, atol=1e-3)
    graph = fuzzy_graph(found, found_distances).toarray()
    np.testing.assert_allclose(graph, graph.T)
    np.testing.assert_allclose(graph[np.arange(1200), found[:, 0]], 1)


def test_umap_unrolls_what_principal_components_cannot():
    angle = np.linspace(0, 2 * np.pi, 300, endpoint=False)[:, None]
    curve = np.hstack([np.cos(angle * [1, 3, 5]), np.sin(angle * [1, 3, 5])]) * [1, 1, 1.1, 1, 1, 1.1]
    layout = umap(curve, 0)
    assert trustworthiness(curve, curve[:, [2, 5]]) < 0.9 < 0.98 < trustworthiness(curve, layout)
    np.testing.assert_array_equal(layout, umap(curve, 0))


@pytest.mark.parametrize("n", [2, 3, 4, 20])
def test_umap_of_few_or_identical_points_is_finite(n):
    assert np.isfinite(umap(np.ones((n, 5)), 0)).all()


def test_the_allele_matrix_puts_like_alleles_together():
    order = np.random.default_rng(0).permutation(30)
    profiles, names = np.vstack(clusters(10))[order], [f"{k // 10}_{k}" for k in order]
    places, matrix = map_alleles(names, profiles, "pearson", 0)
    groups = places.sort_values("matrix_order")["allele"].str[0]
    assert (groups != groups.shift()).sum() == 3
    square = matrix.pivot(index="allele", columns="other_allele", values="r").loc[names, names]
    np.testing.assert_allclose(square, np.corrcoef(profiles), atol=1e-5)


def two_assays(seed, shared):
    """Alleles of a gene are near copies in each assay, whether or not the assays have anything in common."""
    random, genes = np.random.default_rng(seed), np.arange(15).repeat(4)
    common = random.normal(size=(60, 2))
    assays = [
        shared * common @ random.normal(size=(2, 100))
        + random.normal(size=(15, 100))[genes]
        + 0.3 * random.normal(size=(60, 100))
        for _ in range(2)
    ]
    return cca.held_out_cca(*assays, genes, seed)[0]


def test_cca_finds_shared_variation_and_no_other(monkeypatch):
    monkeypatch.setattr(cca, "PERMUTATIONS", 39)
    found = two_assays(0, shared=1)
    assert (found["held_out_correlation"] > 0.7).all()
    assert (found["p_value"] == 1 / 40).all()
    null = pd.concat([two_assays(seed, shared=0) for seed in range(20)])
    assert null["fitted_correlation"].mean() > 0.8
    assert abs(null["held_out_correlation"].mean()) < 0.15
    assert (null["p_value"] <= 0.05).mean() <= 0.125
