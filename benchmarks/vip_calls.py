"""cmVIP's calls on the paper's similarities, and their calibration and power on simulated experiments."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from benchmarks.harness import DATA, write_page
from kcml_assets.compute import Compute
from kcml_assets.readers.variants import read_known_alleles, read_similarities
from kcml_assets.vip.agreement import against_known, concordance, side_by_side
from kcml_assets.vip.calls import CALLS, IMPACTFUL, call_pairs
from kcml_assets.vip.experiment import call_variants, prepare
from kcml_assets.vip.normalize import Recipe
from kcml_assets.vip.similarity import Pair
from kcml_assets.vip.simulate import Design, simulate

FOLDER = DATA / "variants"
ASSAYS = {"Cell Painting": ("cell_painting", "cp"), "L1000": ("l1000", "l1k")}
EXPERIMENTS = 8
TRUTH = ["NT"] * 90 + ["COF"] * 50 + ["GOF", "LOF"] * 20
USUAL = Design(features=500, strength=(0.5, 1.0))
DESIGNS = {
    **{f"{n} replicates": replace(USUAL, replicates=n) for n in (3, 4, 8, 16)},
    "8, shuffled positions": replace(USUAL, layout="shuffled"),
    "8, very uneven wells": replace(USUAL, unevenness=0.6),
    "8, only 50 features": replace(USUAL, features=50),
    "8, ten variants a reference": replace(USUAL, variants_a_gene=10),
    "8, position effects": replace(USUAL, position_effect=0.5),
    "8, position effects, spherized": replace(USUAL, position_effect=0.5),
    "8, position effects, 6 controls a plate": replace(USUAL, position_effect=0.5, controls_a_plate=6),
    "8, gradients across the plate": replace(USUAL, gradient=0.5),
    "8, each allele on one plate": replace(USUAL, layout="one plate"),
}


def counts(calls: dict[str, pd.DataFrame]) -> pd.DataFrame:
    paper = pd.read_csv(FOLDER / "luad_published_calls.csv", index_col="variant")
    rows = []
    for assay, each in calls.items():
        theirs = paper[f"{ASSAYS[assay][1]}_class"].dropna()
        for method in ("call", "published_call"):
            ours = each.set_index("variant").loc[theirs.index, method]
            found = {
                "impactful": ours.isin(IMPACTFUL).sum(),
                **{call: (ours == call).sum() for call in CALLS},
            }
            rows.append(
                {
                    "assay": assay,
                    "column": method,
                    **found,
                    "as the paper": f"{(ours == theirs).sum()} of {len(theirs)}",
                }
            )
    return pd.DataFrame(rows)


def benchmark_alleles(calls: pd.DataFrame) -> pd.DataFrame:
    known = against_known(calls, read_known_alleles(FOLDER / "luad_benchmark_alleles.csv"))
    return pd.DataFrame(
        {"known": truth, "alleles": len(group), "column": method}
        | {call: (group[method] == call).sum() for call in CALLS}
        for truth, group in known.groupby("known_call")
        for method in ("call", "published_call")
    )


def real_nulls(pairs: dict[str, list[Pair]]) -> pd.DataFrame:
    random, rows = np.random.default_rng(0), []
    for assay, each in pairs.items():
        calls = call_pairs([pair.subset(*random.permutation(16).reshape(2, 8)) for pair in each * 10], 0)
        rows.append((f"Impact: {assay}, labels shuffled", calls["impact_p"], calls["published_p"]))
    # For three genes the paper drew eight of the reference's 64 wells anew for each variant.
    redrawn = [
        replace(
            first,
            similarity=np.block(
                [[first.blocks()[0], np.zeros((8, 8))], [np.zeros((8, 8)), second.blocks()[0]]]
            ),
        )
        for first, second in combinations(pairs["Cell Painting"], 2)
        if first.reference == second.reference and not np.allclose(first.blocks()[0], second.blocks()[0])
    ]
    calls = call_pairs(redrawn, 0)
    rows.append(
        (
            "Direction: two draws of one reference's wells",
            calls["direction_p"],
            calls["published_direction_p"],
        )
    )
    return pd.DataFrame(
        {
            "null": name,
            "pairs": len(ours),
            "our test": percent(ours < 0.05),
            "published test": percent(theirs < 0.05),
        }
        for name, ours, theirs in rows
    )


def simulated(name: str, design: Design) -> dict[str, str]:
    parts = []
    for seed in range(EXPERIMENTS):
        wells, pairs = simulate(TRUTH, design, seed)
        experiment = prepare(wells, Recipe(spherize="spherized" in name), seed)
        parts.append(call_variants(experiment, pairs, Compute(workers=1))[0].merge(pairs))
    null, changed, gained, lost = map(
        pd.concat(parts).groupby("truth").get_group, ("NT", "COF", "GOF", "LOF")
    )
    return {
        "design": name,
        "null: impact_p < 0.05": percent(null["impact_p"] < 0.05),
        "null: permutation alone": percent(null["permutation_p"] < 0.05),
        "null: published test": percent(null["published_p"] < 0.05),
        "null: called impactful": percent(null["call"].isin(IMPACTFUL)),
        "GOF found": percent(gained["call"] == "GOF"),
        "LOF found": percent(lost["call"] == "LOF"),
        "COF found": percent(changed["call"] == "COF"),
        "COF given a direction": percent(changed["call"].isin(["GOF", "LOF"])),
    }


def percent(found: pd.Series) -> str:
    return f"{found.mean():.1%}"


def main() -> None:
    pairs = {
        a: read_similarities(FOLDER / f"luad_{file}_similarities.csv.gz") for a, (file, _) in ASSAYS.items()
    }
    calls = {assay: call_pairs(each, seed=0) for assay, each in pairs.items()}
    write_page(
        "vip_calls",
        "Variant calls",
        "## The paper's variants\n\nFrom the similarities of Caicedo et al. 2022. Its feature vectors were not at "
        "hand, so its percent replicating, mock alleles, CCA and single-cell figures are not rerun, and its "
        "layout's position effects are in these calls as they are in the paper's.",
        counts(calls),
        "The two assays against each other:",
        concordance(side_by_side(*calls.values())).drop(columns=["impact_p", "strength_p"]),
        "The 20 alleles known from the literature, in Cell Painting. They shaped no choice in the method. "
        "The paper counts COF as a match for GOF.",
        benchmark_alleles(calls["Cell Painting"]),
        "## Real nulls\n\nThe share of pairs with p < 0.05.",
        real_nulls(pairs),
        f"## Simulated experiments\n\nEach row pools {EXPERIMENTS} experiments of {TRUTH.count('NT')} null, "
        f"{TRUTH.count('COF')} COF, {TRUTH.count('GOF')} GOF (twice the reference's phenotype) and "
        f"{TRUTH.count('LOF')} LOF (0.3 times) variants. Unless it says otherwise, there are 500 features, 20 control "
        "wells a plate, a replicate a plate and one position an allele. In units of a well's noise, phenotypes are 0.5 "
        "to 1 and plate effects 0.5, as are position effects and gradients where named. Wells' noise varies by 30%, "
        "or 60% when very uneven.",
        pd.DataFrame(simulated(name, design) for name, design in DESIGNS.items()),
    )


if __name__ == "__main__":
    main()
