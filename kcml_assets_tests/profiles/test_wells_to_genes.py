import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.svm import SVC

from kcml_assets.profiles.quality import count_correlations, position_effects
from kcml_assets.profiles.statistic_names import STATISTICS
from kcml_assets.profiles.well_statistics import well_statistics
from kcml_assets.profiles.wells_to_genes import (
    cell_number_bins,
    correct_for_cell_number,
    exclusions,
    wells_to_genes,
    z_score_plates,
)

GENES = [f"G{number:03d}" for number in range(600)]
IN_SET = np.arange(len(GENES)) % 10 == 0


def screen(count_of, cells_of):
    """Two plates, each with every gene and 8 controls, taken from cells to genes."""
    random, wells, values = np.random.default_rng(0), [], []
    for plate, offset in (("p1", 0), ("p2", 3)):
        is_hit, is_control = np.r_[IN_SET, [False] * 8], np.arange(608) >= 600
        counts = np.array([count_of(hit, random) for hit in is_hit])
        cells = np.concatenate([cells_of(hit, n, random) for hit, n in zip(is_hit, counts, strict=True)])
        values.append(
            np.c_[well_statistics(cells[None] + offset, counts, is_control, STATISTICS)[:, 0], counts]
        )
        roles = np.where(is_control, "negative", "sample")
        wells.append(
            pd.DataFrame(
                {"plate": plate, "perturbation": GENES + ["neg"] * 8, "role": roles, "cell_count": counts}
            )
        )
    values = pd.DataFrame(np.vstack(values), columns=[*STATISTICS, "count"])
    return wells_to_genes(pd.concat(wells, ignore_index=True), values)


def separation(column):
    return max(auroc := roc_auc_score(IN_SET, column), 1 - auroc)


def test_a_phenotype_in_a_tenth_of_cells_is_found_by_the_distribution_and_not_the_mean():
    def cells(hit, n, random):
        # Wells also differ in their level, as real ones do, which hides the small shift in the mean.
        return random.normal(random.normal(0, 1), 1, n) + 3 * hit * (random.random(n) < 0.1)

    found = screen(lambda hit, random: random.integers(300, 600), cells).corrected.values
    assert separation(found["mean"]) < 0.7
    assert min(separation(found[name]) for name in ("sd", "skewness")) > 0.95


def test_a_pure_cell_number_effect_is_found_before_the_correction_and_not_after():
    found = screen(
        lambda hit, random: int(random.normal(300 if hit else 450, 50)),
        lambda hit, n, random: random.normal(-n / 200, 1 + n / 1000, n),
    )

    def learned(profiles):
        """By an SVM with KCML's kernel, on genes that it did not see."""
        svm = SVC(gamma=10.0**-2, class_weight="balanced")
        return roc_auc_score(IN_SET, cross_val_predict(svm, profiles, IN_SET, method="decision_function"))

    assert learned(found.averages) > 0.95
    assert (
        learned(found.averages.groupby(found.genes["bin"]).transform(stats.zscore)) > 0.75
    )  # Bin means alone.
    assert learned(found.corrected.values) < 0.6
    assert max(separation(column) for _, column in found.corrected.values.items()) < 0.62
    assert "count" not in found.corrected.values
    correlations = found.cell_number_correlations().set_index("feature").abs()
    assert correlations.loc["mean", "uncorrected"] > 0.9
    assert correlations["corrected"].max() < 0.1


@given(st.integers(1, 5000), st.integers(1, 3000))
def test_bins_are_ordered_large_enough_and_keep_ties_together(n, distinct):
    counts = np.random.default_rng(n).integers(distinct, size=n)
    bins = pd.Series(counts).groupby(cell_number_bins(counts)).agg(["min", "max", "size"])
    assert len(bins) <= 32
    assert bins["size"].min() >= min(n, 100)
    assert (bins["min"].to_numpy()[1:] > bins["max"].to_numpy()[:-1]).all()


@pytest.mark.parametrize(("n", "n_bins"), [(150, 1), (702, 7), (3200, 32), (18_000, 32)])
def test_a_small_screen_has_fewer_bins(n, n_bins):
    assert cell_number_bins(np.arange(n)).max() + 1 == n_bins


def test_plate_z_scores_equal_scipy_and_a_constant_is_zero():
    values = pd.DataFrame(np.random.default_rng(0).normal(5, 3, (20, 2))).assign(constant=0.1)
    values.iloc[3, 0] = np.nan
    plates = pd.Series(["b", "a"] * 10)
    found = z_score_plates(values, plates).values
    for plate in "ab":
        expected = stats.zscore(values[plates == plate].iloc[:, :2].to_numpy(), ddof=1, nan_policy="omit")
        np.testing.assert_allclose(found[plates == plate].iloc[:, :2], expected)
    assert (found["constant"] == 0).all()


def test_the_stored_statistics_repeat_the_correction():
    random = np.random.default_rng(0)
    counts = random.normal(size=350)
    profiles = pd.DataFrame({"noisy": counts**2 + random.normal(size=350), "exact": 2 * counts})
    profiles.iloc[:5, 0] = np.nan
    found = correct_for_cell_number(profiles, counts)
    fit = found.statistics.query("feature == 'noisy'").iloc[cell_number_bins(counts)].reset_index()
    expected = (profiles["noisy"] - fit["intercept"] - fit["slope"] * counts) / fit["sd"]
    np.testing.assert_allclose(found.values["noisy"], expected)
    assert (found.values["exact"] == 0).all()


def test_positive_controls_do_not_shape_the_z_scores():
    wells = pd.DataFrame(
        {"plate": "p", "perturbation": list("abcde"), "role": "sample", "cell_count": np.nan}
    )
    wells.loc[4, "role"] = "positive"
    found = wells_to_genes(wells, pd.DataFrame({"f": [1.0, 2, 3, 4, 1000]}))
    np.testing.assert_allclose(found.corrected.values["f"], stats.zscore([1, 2, 3, 4], ddof=1))


def test_low_counts_default_to_a_tenth_of_the_median():
    wells = pd.DataFrame(
        {"cell_count": [1000, 1000, 1000, 100, 99, np.nan], "measured": True, "role": "sample"}
    )
    assert exclusions(wells, None).notna().tolist() == [False] * 4 + [True, False]
    assert exclusions(wells, 0).isna().all()


def test_position_effects_are_found_where_planted_and_not_in_noise():
    random = np.random.default_rng(0)
    rows, columns = np.divmod(np.arange(96), 12)
    edge = np.isin(rows, (0, 7)) | np.isin(columns, (0, 11))
    assert (
        position_effects(random.normal(size=(96, 6)) + 2 * edge[:, None], rows, columns, 0)["edge_effect"]
        > 0.3
    )
    striped = position_effects(random.normal(size=(96, 6)) + 2 * (columns % 2)[:, None], rows, columns, 0)
    assert striped["column_effect"] > 0.3 > 0.05 > striped["row_effect"]
    # Features that are nearly copies of each other must not make chance look significant.
    noise = [random.normal(size=(96, 1)) + random.normal(0, 0.1, (96, 6)) for _ in range(60)]
    p_values = pd.DataFrame([position_effects(values, rows, columns, 0) for values in noise]).filter(
        like="_p"
    )
    assert (p_values < 0.05).mean(axis=None) < 0.1


def test_count_correlations_equal_spearman():
    random = np.random.default_rng(0)
    counts = random.integers(10, size=50).astype(float)
    values = random.integers(5, size=(50, 3)) + counts[:, None] * [0, 1, -0.2]
    expected = [stats.spearmanr(column, counts).statistic for column in values.T]
    np.testing.assert_allclose(count_correlations(values, counts), expected, atol=1e-6)
