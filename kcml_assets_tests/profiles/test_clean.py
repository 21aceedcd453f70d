import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from kcml_assets.profiles.clean import clean_profiles, impute


def screen(seed, genes=40, features=14, missing=0.1):
    random = np.random.default_rng(seed)
    values = random.normal(size=(genes, 3)) @ random.normal(size=(3, features)) + random.normal(
        size=(genes, features)
    )
    values[random.random(values.shape) < missing] = np.nan
    return pd.DataFrame(
        values * 10.0 ** random.integers(-3, 3, features), [f"G{n % 35}" for n in range(genes)]
    ).add_prefix("f")


def plain_impute(values):
    centre, scale = np.nanmean(values, axis=0), np.nanstd(values, axis=0)
    z, filled = (values - centre) / scale, values.copy()
    for gene, feature in np.argwhere(np.isnan(values)):
        distance = np.sqrt(np.nanmean((z - z[:, [feature]]) ** 2, axis=0))
        nearest = [other for other in np.argsort(distance) if not np.isnan(z[gene, other])][:10]
        filled[gene, feature] = centre[feature] + scale[feature] * np.average(
            z[gene, nearest], weights=1 / distance[nearest]
        )
    return filled


@given(st.integers(0, 999), st.sampled_from([6, 14, 80]))
def test_imputation_equals_a_plain_loop(seed, features):
    values = screen(seed, features=features).to_numpy()
    np.testing.assert_allclose(impute(values), plain_impute(values), rtol=1e-6, atol=1e-9)


@given(st.integers(0, 999))
def test_profiles_are_z_scores_whatever_the_row_order(seed):
    raw = screen(seed)
    clean = clean_profiles(raw).values
    assert clean.equals(clean_profiles(raw.sample(frac=1, random_state=seed)).values)
    assert clean.index.is_unique
    np.testing.assert_allclose([clean.mean(), clean.std(ddof=0) - 1], 0, atol=1e-5)


def test_what_is_dropped_is_listed_and_repeats_are_averaged():
    raw = pd.DataFrame(
        {
            "a": [0, 2, 2, 3, np.nan],
            "b": [1, 1, 0, 5, np.nan],
            "flat": 1.0,
            "gappy": [1, np.nan, np.nan, 2, 3],
        },
        index=list("AABCD"),
    )
    clean = clean_profiles(raw)
    assert dict(zip(clean.left_out["item"], clean.left_out["reason"], strict=True)) == {
        "gappy": "over 30% missing", "flat": "constant", "D": "over 30% missing",
    }  # fmt: skip
    np.testing.assert_allclose(clean.values["a"], [-(1.5**0.5), 0, 1.5**0.5], atol=1e-6)


def test_components_are_uncorrelated_and_stop_at_the_rank():
    raw = screen(0, features=5, missing=0)
    components = clean_profiles(raw.assign(copy=raw["f0"]), components=1000).values
    assert list(components) == [f"PC{n}" for n in range(1, 6)]
    np.testing.assert_allclose(components.corr(), np.eye(5), atol=1e-5)
