"""The paper's own similarities."""

import numpy as np
import pandas as pd
import pytest

from kcml_assets.readers.variants import read_known_alleles, read_similarities
from kcml_assets.vip.agreement import against_known, concordance, side_by_side
from kcml_assets.vip.calls import IMPACTFUL, call_pairs
from kcml_assets.vip.pairing import genes_of, pair_alleles


@pytest.fixture(scope="module")
def pairs(data):
    files = {"cp": "luad_cell_painting_similarities.csv.gz", "l1k": "luad_l1000_similarities.csv.gz"}
    return {assay: read_similarities(data / "variants" / name) for assay, name in files.items()}


@pytest.fixture(scope="module")
def calls(pairs):
    return {assay: call_pairs(each, seed=0) for assay, each in pairs.items()}


@pytest.fixture(scope="module")
def paper(data):
    return pd.read_csv(data / "variants" / "luad_published_calls.csv", index_col="variant")


@pytest.mark.parametrize(("assay", "n"), [("cp", 325), ("l1k", 160)])
def test_published_calls_are_the_papers(calls, paper, assay, n):
    theirs = paper[f"{assay}_class"].dropna()
    assert len(theirs) == n
    assert calls[assay].set_index("variant").loc[theirs.index, "published_call"].tolist() == theirs.tolist()


def test_the_assays_agree_as_in_the_paper(calls):
    published = concordance(side_by_side(calls["cp"], calls["l1k"])).set_index("method").loc["published_call"]
    assert (published["n_same_impact"], published["n_decided"]) == (123, 160)


def test_every_benchmark_allele_has_an_impact(calls, data):
    known = against_known(calls["cp"], read_known_alleles(data / "variants" / "luad_benchmark_alleles.csv"))
    assert known["call"].isin(IMPACTFUL).sum() == 20
    assert calls["cp"]["call"].isin(IMPACTFUL).sum() >= 258


def test_shuffled_labels_fool_only_the_published_test(pairs):
    random = np.random.default_rng(0)
    shuffled = [pair.subset(*random.permutation(16).reshape(2, 8)) for pair in pairs["cp"] * 3]
    calls = call_pairs(shuffled, seed=0)
    assert (calls["impact_p"] < 0.05).mean() < 0.065
    assert (calls["published_p"] < 0.05).mean() > 0.2


def test_names_alone_give_the_papers_pairs(data, paper):
    alleles = pd.read_csv(data / "variants" / "luad_plate_layout.csv.gz")["x_mutation_status"].unique()
    found = pair_alleles(genes_of(alleles))[0].set_index("variant")
    assert found.loc[paper.index, "reference"].tolist() == paper["reference"].tolist()
