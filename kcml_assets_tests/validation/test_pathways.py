import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

from benchmarks.biology import calls_of
from kcml_assets.validation.pathways import pathway_enrichment

GENES = pd.Index([f"G{n:04}" for n in range(1000)])
PATHWAYS = pd.DataFrame({"pathway": [f"P{n // 25}" for n in range(1000)], "gene": GENES})


def test_the_background_is_the_screen():
    unscreened = pd.DataFrame({"pathway": "P0", "gene": [f"X{n}" for n in range(500)]})
    called = (np.arange(1000) < 15) | (np.arange(1000) % 50 == 49)
    found = pathway_enrichment(calls_of(called[None], GENES), pd.concat([PATHWAYS, unscreened]))
    assert found[["pathway", "n_genes", "n_called"]].to_numpy().tolist() == [["P0", 25, 15]]
    assert found["p_value"].item() == pytest.approx(hypergeom.sf(14, 1000, 25, 35))


def test_known_genes_alone_do_not_enrich_the_new_predictions():
    known = np.arange(1000) < 15
    called = known | (np.arange(1000) % 50 == 49)
    found = pathway_enrichment(calls_of(called[None], GENES, known[None]), PATHWAYS)
    assert found["q_value"].item() < 1e-6
    assert found["new_p_value"].item() == 1


def test_random_predictions_find_next_to_nothing():
    called = np.random.default_rng(0).random((200, 1000)) < 0.1
    assert pathway_enrichment(calls_of(called, GENES), PATHWAYS)["term_id"].nunique() <= 10
