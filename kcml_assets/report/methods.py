"""The methods in prose, from what the published rows were made with, which kcml.yaml may no longer say."""

import json
from typing import Any

import duckdb

from kcml_assets.classifiers import gate
from kcml_assets.classifiers.sealed import SEALED_SHARE
from kcml_assets.stats.fdr import FDR

LEARNERS = {
    "kcml": "The kcml model is an ensemble of balanced RBF support vector machines on forward-selected features, one "
    "for each term, after Sailem, Rittscher and Pelkmans (Mol Syst Biol 2020).",
    "joint": "The joint model learns all terms at once, by blending ridge and nearest-neighbour regressions.",
}
TESTING = (
    f"{SEALED_SHARE:.0%} of genes were sealed from every choice. A term is classifiable if its recall on them is above "
    f"{gate.MIN_TEST_RECALL:.0%} at a false-positive rate below {gate.MAX_FPR:.0%}, its left-out recall on training "
    f"genes is above {gate.MIN_TRAIN_RECALL:.0%}, and its AUROC is above chance at {FDR:.0%} FDR. Each gene "
    "was scored by models that left it out."
)


def methods(db: duckdb.DuckDBPyConnection) -> list[str]:
    """Paragraphs, for the parts that the study has."""
    rows = db.sql("SELECT step, settings FROM provenance ORDER BY snapshot").fetchall()
    settings = {step: json.loads(lineage).get(step) for step, lineage in rows}
    paragraphs = [
        [*_terms(db, settings), *_screens(db), *_classifiers(db)],
        _variants(db, settings),
        _cohorts(db),
        _versions(db),
    ]
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def _terms(db: duckdb.DuckDBPyConnection, settings: dict[str, Any]) -> list[str]:
    snapshots = db.sql("SELECT snapshot, count(*) FROM terms GROUP BY ALL ORDER BY ALL").fetchall()
    if not snapshots or "go/terms" not in settings:
        return []
    terms, annotations = settings["go/terms"], settings["go/annotations"]
    source = f"Annotations are from the snapshots of {_listed([name for name, _ in snapshots])}"
    if len(snapshots) == 1:
        source = source.replace("snapshots", "snapshot")
    for key, words in (("evidence", "keeping only"), ("exclude_evidence", "leaving out")):
        if annotations[key]:
            source += f", {words} the evidence codes {_listed(annotations[key])}"
    chosen = "The terms were chosen by name"
    if not terms["only"]:
        within = f" in {_listed(terms['aspects'])}" if terms["aspects"] else ""
        chosen = f"Terms{within} with {terms['min_genes']:,} to {terms['max_genes']:,} genes were kept"
        if terms["merge_jaccard"] < 1:
            chosen += f", and merged above a Jaccard index of {terms['merge_jaccard']}"
    return [f"{source}.", f"{chosen}; the newest snapshot has {snapshots[-1][1]:,}."]


def _screens(db: duckdb.DuckDBPyConnection) -> list[str]:
    sizes = db.sql("""
        SELECT screen, count(*), (SELECT count(*) FROM gene_profiles AS p WHERE p.screen = s.screen)
        FROM screen_genes AS s WHERE screen <> 'all' GROUP BY screen ORDER BY screen
    """).fetchall()
    screens = [f"{name} ({genes:,} genes by {values // genes:,} features)" for name, genes, values in sizes]
    return [f"Profiles of {_listed(screens)} were cleaned, imputed and z-scored."] if screens else []


def _classifiers(db: duckdb.DuckDBPyConnection) -> list[str]:
    trained = db.sql("SELECT DISTINCT screen, model FROM rankings").fetchall()
    sentences = [words for model, words in LEARNERS.items() if any(model == used for _, used in trained)]
    if any(screen == "all" for screen, _ in trained):
        sentences.append("The screen “all” is the joint model on all screens fused.")
    return [*sentences, TESTING] if trained else []


def _variants(db: duckdb.DuckDBPyConnection, settings: dict[str, Any]) -> list[str]:
    sentences = []
    for name, n in db.sql("SELECT experiment, count(*) FROM vip_calls GROUP BY ALL ORDER BY ALL").fetchall():
        used = settings.get(f"{name}/calls") or {}
        how = "ready similarities"
        if "similarity" in used:
            how = f"the {used['similarity'].title()} similarity of {'spherized ' * used['spherize']}wells"
        sentences.append(f"In {name} (n = {n:,}), each variant was compared with its reference by {how}.")
    calls = (
        "Calls follow cmVIP (Caicedo et al. 2022), with a permutation test of impact and a moderated t-test of "
        f"direction, each at {FDR:.0%} FDR."
    )
    return [*sentences, calls] if sentences else []


def _cohorts(db: duckdb.DuckDBPyConnection) -> list[str]:
    sizes = db.sql("SELECT cohort, count(*) FROM cohort_patients GROUP BY ALL ORDER BY ALL").fetchall()
    cohorts = [f"{name} ({n:,} patients)" for name, n in sizes]
    tests = (
        "as the mean of their z-scored genes, with Benjamini-Hochberg correction within each cohort and test"
    )
    return [f"Gene sets were tested in {_listed(cohorts)}, {tests}."] if cohorts else []


def _versions(db: duckdb.DuckDBPyConnection) -> list[str]:
    [(releases, seeds, day)] = db.sql("""
        SELECT list_sort(list(DISTINCT split_part(code_version, '+', 1))), list_sort(list(DISTINCT seed::VARCHAR)),
            max(built_at)::DATE
        FROM provenance
    """).fetchall()
    return [f"Made by kcml {_listed(releases)} with seed {_listed(seeds)}, last on {day}."] if day else []


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
