"""The follow-up analyses on real data: networks, seeds and the colorectal cohort, and what they cost."""

import shutil
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from scipy.stats import hypergeom
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import survdiff

from benchmarks.harness import DATA, timed, write_page
from kcml_assets.pipeline.build import build_slot
from kcml_assets.pipeline.plan import Plan
from kcml_assets.readers.sirna import read_sirna_library
from kcml_assets.stats.hypergeometric import fisher_right_tail
from kcml_assets.stats.incidence import incidence
from kcml_assets.steps import study_steps
from kcml_assets.study.load import load_study
from kcml_assets.validation.calls import Calls, overlaps
from kcml_assets.validation.network import first_neighbours, neighbour_enrichment
from kcml_assets.validation.seeds import Strand, guide_seeds, seed_effects

SNAPSHOT = "2020-09-23"
LIBRARY = DATA / "sirna" / "dharmacon_genomewide_enciphered.tsv.gz"
FIBROBLAST = "panF_TBRS_Mariathasan2018"
TCGA = {
    "expression": str(DATA / "cohort" / "tcga_crc_expression.csv.gz"),
    "clinical": str(DATA / "cohort" / "tcga_crc_clinical.csv"),
    "gene_sets": str(DATA / "cohort" / "signatures.csv"),
    "time": "os_days",
    "event": "os_event",
    "subtype": "cms",
    "covariates": ["stage", "age"],
}
STUDY = {
    "genes": str(DATA / "genes" / "hgnc_complete_set.txt.gz"),
    "screens": {"aml": {"profiles": str(DATA / "screens" / "aml_crispr.csv.gz"), "sirna": str(LIBRARY)}},
    "networks": {"string": str(DATA / "networks" / "string_v12_score800.tsv.gz")},
    "pathways": {"reactome": str(DATA / "gene_sets" / "ReactomePathways_2022.gmt.gz")},
    "cohorts": {"tcga": TCGA},
}
JOBS = {
    "Training": ("classifiers",),
    "Seed filter": ("seeds", "predictions"),
    "Networks and pathways": ("edges", "genes", "enrichment"),
    "Features, term network and views": ("interpretation", "coverage"),
    "Cohort": ("cohort",),
}


class Built:
    """A study's steps, built without Dagster, and the CPU seconds that each took."""

    def __init__(self, folder: Path) -> None:
        study = load_study(folder)
        self.plan, self.seconds = Plan(study, study_steps(study)), {}
        for step, snapshot in self.plan.slots():
            self.seconds[step], build = timed(
                partial(build_slot, self.plan, step, snapshot, ""), time.process_time
            )
            if build.faults:
                raise RuntimeError(f"{build.slot}: {build.faults[0]}")

    def __call__(self, step_name: str, table: str) -> pd.DataFrame:
        """A table of the step's newest build."""
        step = next(step for step in self.plan.steps if step.name == step_name)
        build = self.plan.current(step, max(self.plan.snapshots, default=""))
        return pd.read_parquet(self.plan.store.path(build, table))


def calls_of(called: np.ndarray, genes: pd.Index, known: np.ndarray | None = None) -> Calls:
    """Made-up calls, from a terms x genes mask."""
    term_ids = pd.Index([f"T{term:04}" for term in range(len(called))], dtype="str")
    scores = np.where(called, 0, -np.inf).astype(np.float32)
    return Calls(term_ids, genes, scores, called, np.zeros_like(called) if known is None else known)


def library_seeds(strand: Strand) -> pd.DataFrame:
    return guide_seeds(read_sirna_library(LIBRARY, by_id=True).rename(columns={"identifier": "gene"}), strand)


def degree_matched(calls: Calls, degree: np.ndarray, random: np.random.Generator) -> Calls:
    """Each term's new predictions, dealt out again among its unannotated genes of the same degree."""
    called = np.zeros_like(calls.called)
    for term, known in enumerate(calls.known):
        genes = np.flatnonzero(~known)
        in_order, shuffled = (
            np.lexsort((ties, degree[genes])) for ties in (genes, random.random(len(genes)))
        )
        called[term, genes[shuffled]] = calls.called[term, genes[in_order]]
    return replace(calls, called=called)


def networks(built: Built) -> pd.DataFrame:
    term_genes, edges, rows = (
        built("go/terms", "term_genes"),
        built("networks/string/edges", "network_edges"),
        [],
    )
    for model in built.plan.study.models:
        screened = built(f"aml/{model}/classifiers", "scored_genes")["gene"]
        calls = Calls.of(built(f"aml/{model}/predictions", "predictions"), term_genes, screened)
        neighbours = first_neighbours(calls, edges, term_genes)
        random = neighbour_enrichment(
            degree_matched(calls, neighbours.degree, np.random.default_rng(0)), neighbours
        )
        for name, tests in (
            ("Real", built(f"aml/{model}/enrichment", "network_enrichment")),
            ("Degree-matched random", random),
        ):
            shares = {
                f"{column} <= 0.05": (tests[column] <= 0.05).mean()
                for column in ("hypergeometric_p", "p_value", "q_value")
            }
            fold = (tests["n_neighbours"] / tests["n_expected"]).median()
            rows.append(
                {"Model": model, "Predictions": name, "Terms": len(tests), **shares, "Median fold": fold}
            )
    return pd.DataFrame(rows)


def seeds(trials: int = 200) -> pd.DataFrame:
    """In each trial 5% of the genes are called at random, and so is 60% of one seed's 20 to 60 genes."""
    rows = []
    for strand in ("guide", "unknown"):
        library, random = library_seeds(strand), np.random.default_rng(0)
        genes, guides = pd.Index(library["gene"].unique()), library[library["read_as"] == "guide"]
        sizes = guides["seed"].value_counts().sort_index()
        carriers = incidence(guides["seed"], guides["gene"], sizes.index, genes)
        planted = carriers[random.choice(np.flatnonzero(sizes.between(20, 60)), trials)].toarray() > 0
        spread = random.random(planted.shape) < 0.05
        by_seed = planted & (random.random(planted.shape) < 0.6)
        flagged, null = (
            seed_effects(calls_of(called, genes), library).off_target for called in (spread | by_seed, spread)
        )
        raw = hypergeom.isf(0.01, len(genes), sizes.to_numpy(), round(0.05 * len(genes))) < overlaps(
            spread, carriers
        )
        rows.append(
            {
                "strand": strand,
                "Seed-driven calls flagged": flagged[by_seed].mean(),
                "Spread calls kept": 1 - flagged[spread & ~planted].mean(),
                "Random calls flagged": null[spread].mean(),
                "The same at the paper's p < 0.01": (overlaps(raw, carriers.T) > 0)[spread].mean(),
            }
        )
    return pd.DataFrame(rows)


def cohort(built: Built) -> pd.DataFrame:
    """The cohort step's figures, and statsmodels' from the raw clinical file and the published scores."""
    table = partial(built, "tcga/cohort")
    scores = table("signature_scores").query("gene_set == @FIBROBLAST").set_index("patient")["score"]
    patients = pd.read_csv(TCGA["clinical"], index_col="patient").join(scores / scores.std(), how="inner")
    logrank = survdiff(
        patients["os_days"], patients["os_event"], patients["score"] > patients["score"].median()
    )
    logrank_here = table("logrank_tests").query(
        "gene_set == @FIBROBLAST and marker == 'signature' and stratum == 'all'"
    )
    rows = [("Log-rank chi-square, fibroblast signature", logrank_here["chi_square"].item(), logrank[0])]
    cox, staged = table("cox_models").query("adjusted_for == 'covariates'"), patients.dropna(subset="stage")
    for name, here, columns in (
        ("stage, with age", cox.query("marker == 'none' and variable == 'stage'"), ["stage", "age"]),
        (
            "fibroblast signature, with both",
            cox.query("gene_set == @FIBROBLAST and variable == 'signature'"),
            ["score", "stage", "age"],
        ),
    ):
        peer = PHReg(staged["os_days"], staged[columns].to_numpy(), staged["os_event"], ties="efron").fit()
        rows.append((f"Cox hazard ratio, {name}", here["hazard_ratio"].item(), np.exp(peer.params[0])))
        rows.append((f"Cox p-value, {name}", here["p_value"].item(), peer.pvalues[0]))
    return pd.DataFrame(rows, columns=["Figure", "kcml", "statsmodels"])


def costs(built: Built) -> pd.DataFrame:
    seconds = {
        name: sum(s for step, s in built.seconds.items() if step.job in jobs) for name, jobs in JOBS.items()
    }
    seconds["All follow-up"] = sum(seconds.values()) - seconds["Training"]
    return pd.DataFrame(
        {"CPU s": seconds, "Of training": pd.Series(seconds) / seconds["Training"]}
    ).reset_index(names="Part")


def fisher_speed(built: Built, terms: int = 20) -> str:
    predictions, members = (
        built("aml/kcml/predictions", "predictions"),
        built("pathways/reactome/genes", "pathway_genes"),
    )
    calls = Calls.of(predictions, predictions[:0], built("aml/kcml/classifiers", "scored_genes")["gene"])
    sets = incidence(members["pathway"], members["gene"], pd.Index(members["pathway"].unique()), calls.genes)
    shared, size, called = (
        overlaps(calls.called[:terms], sets),
        sets.sum(axis=1),
        calls.called[:terms].sum(axis=1)[:, None],
    )
    ours, p = timed(lambda: fisher_right_tail(shared, size, called, len(calls.genes)), time.process_time)
    theirs, peer = timed(lambda: hypergeom.sf(shared - 1, len(calls.genes), size, called), time.process_time)
    np.testing.assert_allclose(p, peer, rtol=1e-7, atol=1e-290)
    return (
        f"The {p.size:,} Fisher tests of {terms} terms against Reactome take {ours:.2g} s. SciPy's vectorised "
        f"`hypergeom.sf` gives the same p-values in {theirs:.2g} s, {theirs / ours:.0f} times as long."
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(
            DATA / "snapshots" / SNAPSHOT, folder / "snapshots" / SNAPSHOT, copy_function=shutil.copyfile
        )
        (folder / "kcml.yaml").write_text(yaml.safe_dump(STUDY))
        built = Built(folder)
        subtype = built("tcga/cohort", "subtype_tests").set_index("gene_set").loc[FIBROBLAST]
        off_target = built("aml/kcml/predictions", "predictions")["off_target"].mean()
        write_page(
            "biology",
            "Networks, seeds and patients",
            f"One study with default settings: `aml_crispr`, GO of {SNAPSHOT}, STRING v12 at score 800, Reactome, "
            "the genome-wide siRNA library of Meier et al. 2014, and TCGA colorectal patients.",
            "## Neighbours in STRING",
            "Shares of the classifiable terms. Fold is neighbours over those expected from the genes' degrees.",
            networks(built),
            "## Seed filter",
            "Simulated calls on the real library, 200 trials. In each, 5% of the genes are called whatever their seeds "
            "(spread; alone, random), and so are 60% of the 20 to 60 genes of one seed.",
            seeds(),
            f"A CRISPR screen has no seed effects. This library flags {off_target:.3%} of its `kcml` calls.",
            "## Colorectal cohort",
            cohort(built),
            f"The fibroblast TGF-beta signature of Mariathasan et al. 2018 is highest in {subtype['highest_in']} "
            f"(Kruskal-Wallis p = {subtype['score_p']:.2g}). Only 3 of its 19 genes are measured. The paper's own "
            "figures cannot be rerun: its screen and its patients' olfactory receptors are not in these data.",
            "## Cost",
            "CPU seconds of each step for both models, with its imports, audit and plots.",
            costs(built),
            fisher_speed(built),
        )


if __name__ == "__main__":
    main()
