import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

from benchmarks.biology import calls_of, library_seeds
from kcml_assets.validation.seeds import guide_seeds, seed_effects

# let-7a, whose seed is GAGGUA, and the strand that pairs with it.
GUIDE, SENSE = "UGAGGUAGUAGGUUGUAUA", "UAUACAACCUACUACCUCA"


@pytest.mark.parametrize(
    ("sequence", "strand"),
    [(GUIDE, "guide"), (SENSE, "sense"), (SENSE + "UU", "sense"), ("AA" + SENSE, "target")],
)
def test_the_seed_is_positions_2_to_7_of_the_guide(sequence, strand):
    library = pd.DataFrame({"gene": ["A"], "sequence": [sequence]})
    assert guide_seeds(library, strand)["seed"].tolist() == ["GAGGUA"]
    assert "GAGGUA" in guide_seeds(library, "unknown")["seed"].tolist()


@pytest.fixture(scope="module", params=["guide", "unknown"])
def library(data, request):
    seeds = library_seeds(request.param)
    return seeds, pd.Index(seeds["gene"].unique())


def test_a_planted_seed_is_flagged_and_a_spread_signal_is_kept(library):
    seeds, genes = library
    random = np.random.default_rng(0)
    guides = seeds[seeds["read_as"] == "guide"]
    seed = (guides["seed"].value_counts().sort_index() - 40).abs().idxmin()
    carriers = genes.isin(guides.loc[guides["seed"] == seed, "gene"])
    spread = random.random(len(genes)) < 0.03
    called = spread | (carriers & (random.random(len(genes)) < 0.6))

    effects = seed_effects(calls_of(called[None], genes), seeds)

    assert effects.off_target[0, called & carriers].all()
    assert effects.off_target[0, spread & ~carriers].mean() < 0.01
    table = pd.crosstab(called, carriers).to_numpy()
    found = effects.seeds.query("seed == @seed and read_as == 'guide'")
    assert found["p_value"].item() == pytest.approx(fisher_exact(table, alternative="greater").pvalue)


def test_random_predictions_are_rarely_flagged(library):
    seeds, genes = library
    called = np.random.default_rng(1).random((40, len(genes))) < 0.05
    assert seed_effects(calls_of(called, genes), seeds).off_target.sum() / called.sum() < 0.002


def test_genes_outside_the_library_are_no_background():
    """Calls that are exactly the library's genes say nothing about any seed."""
    genes = pd.Index([f"G{n:03}" for n in range(500)])
    seeds = pd.DataFrame({"gene": genes[:40], "read_as": "guide", "seed": ["AAAAAA", "CCCCCC"] * 20})
    assert seed_effects(calls_of((np.arange(500) < 40)[None], genes), seeds).seeds.empty


def test_no_predictions_give_no_rows():
    genes = pd.Index(list("ABCD"))
    seeds = pd.DataFrame({"gene": genes, "read_as": "guide", "seed": "AAAAAA"})
    assert seed_effects(calls_of(np.zeros((0, 4), dtype=bool), genes), seeds).seeds.empty
