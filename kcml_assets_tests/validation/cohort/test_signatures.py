import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.metrics import silhouette_score

from kcml_assets.compute import Compute
from kcml_assets.validation.cohort.multiplicity import draws_for, q_values
from kcml_assets.validation.cohort.patients import match_patients
from kcml_assets.validation.cohort.signatures import signature_correlations
from kcml_assets.validation.cohort.subtypes import silhouette, subtype_tests, two_components


def noise(patients, genes, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(patients, genes))).add_prefix("G")


@pytest.mark.parametrize("genes", [5, 80])
def test_silhouette_on_two_components_matches_scikit_learn(genes):
    values, groups = noise(40, genes).to_numpy(), np.r_[np.arange(39) % 3, 3]
    ours = silhouette(two_components((values - values.mean(axis=0)).T), groups)
    assert ours == pytest.approx(silhouette_score(PCA(2, svd_solver="full").fit_transform(values), groups))


def test_only_the_planted_set_parts_the_subtypes():
    expression, subtypes = noise(60, 400), pd.Series(["a", "b", None] * 20)
    expression.iloc[1::3, :6] += 2
    sets = {f"set {n}": [f"G{gene}" for gene in range(6 * n, 6 * n + 6)] for n in range(12)}
    one, two = (subtype_tests(expression, subtypes, sets, 100, 0, Compute(workers=n)).tests for n in (1, 2))
    assert one.loc[one["q_value"] < 0.05, ["gene_set", "highest_in", "n_patients"]].to_numpy().tolist() == [
        ["set 0", "b", 40]
    ]
    assert one.loc[one["score_q"] < 0.01, "gene_set"].tolist() == ["set 0"]
    pd.testing.assert_frame_equal(one, two)


def test_shared_genes_make_no_correlation():
    expression = noise(200, 8)
    expression["G7"] += expression["G0"]
    sets = {"set": ["G0", "G1", "G2"]}
    references = {"overlapping": ["G1", "G2", "G3"], "related": ["G7"], "inside": ["G1"]}
    found = signature_correlations(expression, sets, references).set_index("reference")
    assert found.loc["related", "q_value"] < 1e-4 < 0.05 < found.loc["overlapping", "p_value"]
    assert found["reason"].notna().tolist() == [False, False, True]


def test_a_lone_smallest_permutation_p_survives_the_fdr():
    p = pd.Series([1 / (1 + draws_for(200, 1000)), *np.full(199, 0.5)])
    assert q_values(p)[0] < 0.05


def test_barcodes_match_patients_and_the_rest_are_listed():
    samples = [
        "TCGA-AA-0001-06A",
        "TCGA-AA-0001-01A-11R-A00A-07",
        "TCGA.AA.0002.01",
        "TCGA-AA-0003-11A",
        "p7",
        "p8",
    ]
    matches, left_out = match_patients(
        pd.Index(samples), pd.Index(["P7", "TCGA-AA-0003", "tcga-aa-0002", "TCGA-AA-0001"])
    )
    assert matches["sample"].tolist() == ["p7", "TCGA-AA-0001-01A-11R-A00A-07", "TCGA.AA.0002.01"]
    assert matches["record"].tolist() == ["P7", "TCGA-AA-0001", "tcga-aa-0002"]
    assert dict(zip(left_out["item"], left_out["reason"], strict=True)) == {
        "TCGA-AA-0001-06A": "another sample of this patient is used",
        "TCGA-AA-0003-11A": "not a tumour sample",
        "p8": "no clinical record",
        "TCGA-AA-0003": "no expression sample",
    }
