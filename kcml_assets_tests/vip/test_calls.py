"""Whole simulated experiments: nulls stay null, and what is planted is found."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from kcml_assets.compute import Compute
from kcml_assets.errors import InputError
from kcml_assets.profiles.spherize import fit_spherizer
from kcml_assets.vip.calls import IMPACTFUL
from kcml_assets.vip.clean import clean_wells
from kcml_assets.vip.experiment import call_variants, prepare
from kcml_assets.vip.layout import Nulls
from kcml_assets.vip.mock import mock_wells
from kcml_assets.vip.normalize import Recipe, fit_normalizer, normalize
from kcml_assets.vip.replicating import percent_replicating
from kcml_assets.vip.simulate import Design, simulate
from kcml_assets.vip.wells import Wells, allele_profiles

MIXED = ["NT"] * 60 + ["COF"] * 80 + ["GOF", "LOF"] * 20
PLAIN = Recipe()


def calls_of(wells, pairs, recipe=PLAIN, workers=1):
    return call_variants(prepare(wells, recipe, 0), pairs, Compute(workers=workers))[0].merge(pairs)


def simulated_calls(truth, recipe=PLAIN, **design):
    return calls_of(*simulate(truth, Design(**design), seed=0), recipe)


def at_most_five_percent(found):
    return found.mean() <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / len(found))


@pytest.mark.parametrize("layout", ["fixed", "shuffled"])
@pytest.mark.parametrize("replicates", [3, 4, 8, 16])
def test_null_pairs_are_not_significant(replicates, layout):
    calls = simulated_calls(["NT"] * 180, replicates=replicates, layout=layout, unevenness=0.5)
    assert at_most_five_percent(calls["impact_p"] < 0.05)
    assert not calls["call"].isin(IMPACTFUL).any()


def test_planted_variants_are_recovered():
    calls = simulated_calls(MIXED, features=1000, strength=(0.5, 1.0), unevenness=0.2)
    assert (calls["call"] == calls["truth"]).groupby(calls["truth"]).mean().min() >= 0.9
    changed = calls[calls["truth"] == "COF"]
    assert changed["call"].isin(["GOF", "LOF"]).mean() <= 0.05
    assert at_most_five_percent((changed["strength_change_low"] > 0) | (changed["strength_change_high"] < 0))


@pytest.mark.parametrize(
    ("design", "spherize"),
    [
        ({"position_effect": 0.6}, False),
        ({"position_effect": 0.6, "features": 400}, True),
        ({"position_effect": 0.3, "gradient": 1.0}, False),
        ({"layout": "one plate"}, False),
    ],
)
def test_the_layout_makes_no_impact_and_hides_no_large_one(design, spherize):
    calls = simulated_calls(MIXED, Recipe(spherize=spherize), **design)
    null = calls[calls["truth"] == "NT"]
    assert (null["permutation_p"] < 0.05).mean() > 0.5
    assert at_most_five_percent(null["impact_p"] < 0.05)
    assert calls.loc[calls["truth"] == "COF", "call"].isin(IMPACTFUL).mean() > 0.8


def test_the_position_check_tells_a_position_effect_from_none():
    nulls = [
        prepare(simulate(["NT"], Design(position_effect=effect), 0)[0], PLAIN, 0).nulls for effect in (0, 0.5)
    ]
    assert nulls[0].positions.effect_p_value() > 0.05 > 0.001 > nulls[1].positions.effect_p_value()
    assert nulls[1].positions.effect == pytest.approx(0.25, rel=0.3)


def test_alleles_on_plates_of_their_own_are_undecided_without_controls():
    wells, pairs = simulate(["NT"] * 60, Design(layout="one plate", controls_a_plate=0), 0)
    plate = wells.layout.groupby("allele")["plate"].first()
    calls = calls_of(wells, pairs, Recipe(standardize=False))
    apart = calls["variant"].map(plate) != calls["reference"].map(plate)
    assert set(calls.loc[apart, "call"]) == {"NI"}
    assert calls.loc[apart, "reason"].str.contains("different plates").all()


def test_what_cannot_be_decided_is_not_informative():
    few = simulated_calls(["NT", "COF"] * 5, replicates=3)
    assert set(few["call"]) == {"NI"}
    assert few["reason"].str.contains("smallest possible p-value is 0.1").all()
    unseen = simulated_calls(["NT"] * 40, strength=(0, 0), controls_a_plate=6)
    assert set(unseen["call"]) == {"NI"}
    assert unseen["reason"].str.contains("sees no phenotype").all()


def test_without_controls_there_is_no_direction():
    calls = simulated_calls(["LOF"] * 20, controls_a_plate=0)
    assert set(calls["call"]) == {"COF"}


def test_unequal_replicate_counts():
    wells, pairs = simulate(["COF"] * 4, Design(replicates=12), 0)
    counts = dict(zip(pairs["variant"], [1, 2, 5, 12], strict=True))
    kept = wells.layout.groupby("allele").cumcount() < wells.layout["allele"].map(counts).fillna(999)
    calls = calls_of(wells.take(np.flatnonzero(kept)), pairs)
    assert calls["n_variant"].tolist() == [1, 2, 5, 12]
    assert calls["call"].tolist() == ["NI", "COF", "COF", "COF"]


def test_lone_wells_are_not_informative():
    wells, pairs = simulate(["COF"], Design(replicates=1), 0)
    assert calls_of(wells, pairs)["call"].tolist() == ["NI"]
    assert percent_replicating(prepare(wells, PLAIN, 0).wells, 0)[0]["replicates"].isna().all()


def test_row_order_and_workers_change_nothing():
    wells, pairs = simulate(["NT", "COF"] * 110, Design(replicates=5, features=30, variants_a_gene=5), 0)
    shuffled = wells.take(np.random.default_rng(0).permutation(len(wells.values)))
    pd.testing.assert_frame_equal(calls_of(wells, pairs), calls_of(shuffled, pairs[::-1], workers=2))


def test_without_standardizing_the_normalisation_is_the_papers():
    wells = simulate(["NT"], Design(), 0)[0]
    ours = normalize(wells, fit_normalizer(wells, Recipe(standardize=False, spherize=True)))
    papers = fit_spherizer(wells.values[wells.controls]).transform(wells.values)
    np.testing.assert_allclose(ours.values, papers, atol=1e-3)
    medians = pd.DataFrame(ours.values).groupby(wells.layout["allele"]).median()
    np.testing.assert_allclose(allele_profiles(ours), medians)


def test_mock_alleles_expose_an_uncorrected_position_effect():
    experiment = prepare(simulate(["NT"], Design(position_effect=0.6), 0)[0], PLAIN, 0)
    assert mock_wells(experiment, 8, 8)["false_positive_rate"].item() <= 0.1
    assert mock_wells(replace(experiment, nulls=Nulls()), 8, 8)["false_positive_rate"].item() > 0.9


@pytest.mark.parametrize(("strength", "low", "high"), [(0, 0, 0.1), (1, 0.98, 1)])
def test_percent_replicating(strength, low, high):
    wells = simulate(["COF"] * 100, Design(strength=(strength, strength), layout="one plate"), 0)[0]
    alleles, _ = percent_replicating(prepare(wells, PLAIN, 0).wells, 0)
    assert low <= alleles["replicates"].mean() <= high


def test_cleaning_lists_what_it_drops_and_leaves_no_gap():
    wells = simulate(["NT"], Design(features=10), 0)[0]
    values = wells.values
    values[:, 0], values[::2, 1], values[wells.controls, 2], values[5], values[7, 4] = (
        3,
        np.nan,
        0,
        np.nan,
        np.nan,
    )
    features = pd.Index(list("abcdefghij"))
    cleaned, kept, left_out = clean_wells(wells, features, standardize=True)
    assert left_out["reason"].tolist() == [
        "over 30% missing",
        "constant",
        "over 30% missing",
        "constant in the negative controls",
    ]
    assert (list(kept), len(cleaned.values)) == (list("defghij"), len(values) - 1)
    assert np.isfinite(cleaned.values).all()
    with pytest.raises(InputError, match="at least 3 features"):
        clean_wells(Wells(wells.layout, values[:, :4]), features[:4], standardize=True)
