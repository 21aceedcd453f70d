"""cmVIP's speed: the impact test beside SciPy, single cells beside scikit-learn and umap-learn, and at scale."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.manifold import trustworthiness
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, timed, write_page
from kcml_assets.compute import Compute
from kcml_assets.readers.variants import read_similarities
from kcml_assets.vip.cells import NEIGHBOURS, Population, class_counts
from kcml_assets.vip.experiment import call_variants, prepare
from kcml_assets.vip.impact import impact_test
from kcml_assets.vip.normalize import Recipe
from kcml_assets.vip.similarity import Pair, unit_rows
from kcml_assets.vip.simulate import Design, simulate
from kcml_assets.vip.umap import umap

cpu_timed = partial(timed, clock=time.process_time)


def scipy_impact(pair: Pair) -> float:
    """The same exact test, with the statistic for all splits as one matrix product."""
    similarity, n = pair.similarity - np.diag(pair.similarity.diagonal()), len(pair.similarity)
    sums = similarity.sum(axis=1)

    def statistic(reference: np.ndarray, variant: np.ndarray, axis: int) -> np.ndarray:
        chosen = np.zeros((*variant.shape[:-1], n))
        np.put_along_axis(chosen, variant.astype(int), 1, axis)
        within = (chosen @ similarity * chosen).sum(axis)
        between = chosen @ sums - within
        k, m = variant.shape[axis], reference.shape[axis]
        others = sums.sum() - within - 2 * between
        return np.round((within / (k * (k - 1)) + others / (m * (m - 1))) / 2 - between / (k * m), 10)

    wells = np.split(np.arange(n), [pair.n_reference])
    return stats.permutation_test(
        wells, statistic, vectorized=True, n_resamples=np.inf, alternative="greater"
    ).pvalue


def impact_row() -> dict[str, object]:
    pairs = read_similarities(DATA / "variants" / "luad_cell_painting_similarities.csv.gz")[::3]
    impact_test(pairs[0], 0)
    ours, our_p = cpu_timed(lambda: [impact_test(pair, 0).p for pair in pairs])
    theirs, their_p = cpu_timed(lambda: [scipy_impact(pair) for pair in pairs])
    same = np.isclose(our_p, their_p).sum()
    return row(
        f"Impact test, {len(pairs)} real 8 x 8 pairs",
        "scipy.stats.permutation_test",
        ours,
        theirs,
        f"{same} equal p-values",
    )


def cell_graph_row(cells: int = 3000, features: int = 500) -> dict[str, object]:
    random = np.random.default_rng(0)
    values = random.standard_normal((3, cells, features), np.float32) + 0.1 * random.standard_normal(
        (3, 1, features), np.float32
    )
    class_counts(*(Population(each[:9], np.zeros(9, int)) for each in values))
    ours, counts = cpu_timed(
        lambda: class_counts(*(Population(each, np.zeros(cells, int)) for each in values))
    )
    # On rows of unit length, scikit-learn's fastest metric finds the same neighbours as the cosine.
    peer = NearestNeighbors(n_neighbors=NEIGHBOURS, algorithm="brute")
    theirs, index = cpu_timed(lambda: peer.fit(unit_rows(np.vstack(values), "cosine")).kneighbors()[1])
    moved = (
        np.abs(np.bincount(np.bitwise_or.reduce(1 << index // cells, axis=1), minlength=8)[1:] - counts).sum()
        // 2
    )
    return row(
        f"Cell graph, {3 * cells:,} simulated cells x {features}",
        "scikit-learn",
        ours,
        theirs,
        f"{moved} cells in another class",
    )


def umap_rows() -> list[dict[str, object]]:
    wells = pd.read_csv(DATA / "variants" / "taorf_l1000_wells.csv.gz")
    points = unit_rows(wells.select_dtypes("number").to_numpy(), "pearson")

    def peer() -> np.ndarray:
        from umap import UMAP

        return UMAP(random_state=0, n_jobs=1).fit_transform(points)

    rows = []
    for call in ("first call", "second call"):
        (ours, our_map), (theirs, their_map) = cpu_timed(lambda: umap(points, 0)), cpu_timed(peer)
        trust = [trustworthiness(points, each, n_neighbors=15) for each in (our_map, their_map)]
        quality = "trustworthiness {:.3f} against {:.3f}".format(*trust)
        rows.append(row(f"UMAP, {len(points):,} real wells, {call}", "umap-learn", ours, theirs, quality))
    return rows


def row(work: str, peer: str, ours: float, theirs: float, agreement: str) -> dict[str, object]:
    return {
        "work": work,
        "peer": peer,
        "ours, s": ours,
        "peer, s": theirs,
        "ratio": theirs / ours,
        "agreement": agreement,
    }


def at_scale(variants: int, spherize: bool) -> dict[str, object]:
    design = Design(features=6400, variants_a_gene=20, controls_a_plate=4, layout="shuffled")
    wells, pairs = simulate(["NT", "GOF", "LOF", "COF"] * (variants // 4), design, 0)
    started = time.process_time()
    seconds, (calls, _) = timed(
        lambda: call_variants(prepare(wells, Recipe(spherize=spherize), 0, overwrite=True), pairs, Compute())
    )
    calls = calls.merge(pairs)
    return {
        "variants": f"{variants:,}",
        "wells": f"{len(wells.values):,}",
        "control wells": len(wells.controls),
        "spherized": spherize,
        "wall, s": seconds,
        "CPU, s": time.process_time() - started,
        "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20,
        "called as planted": f"{(calls['call'] == calls['truth']).mean():.1%}",
    }


def main() -> None:
    # A new process each, so that each has its own peak memory.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        scale = list(pool.map(at_scale, [1000, 10_000, 10_000], [False, False, True]))
    with threadpool_limits(1):
        peers = [impact_row(), cell_graph_row(), *umap_rows()]
    write_page(
        "vip_speed",
        "Variant calls: speed",
        "## Beside other libraries\n\nCPU seconds on one thread. SciPy gets a vectorised statistic. A first call "
        "includes imports, and any compilation that is not yet cached on disk: about 40 s for umap-learn after an "
        "install, and 1 s for ours.",
        pd.DataFrame(peers),
        "## At scale\n\nSimulated wells of 6,400 features, 8 replicates an allele, from raw values in memory to calls: "
        "normalisation, its refits without each fold of controls, allele profiles and every test. Peak memory "
        "includes the wells. The largest matrix of similarities is one pair's.",
        pd.DataFrame(scale),
    )


if __name__ == "__main__":
    main()
