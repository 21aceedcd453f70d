"""Every feature and question through the CLI, Dagster, Python and SQL, on a small study and on large ones."""

import io
import tempfile
from collections.abc import Callable
from contextlib import redirect_stdout
from fnmatch import fnmatch
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks import full_studies
from benchmarks.harness import timed, typical, write_page
from benchmarks.studies import kcml, query
from kcml_assets.defs.runs import runner_for
from kcml_assets.demo import write_demo
from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.step import Step
from kcml_assets.report import report_path
from kcml_assets.report.page import write_report
from kcml_assets.steps import study_steps
from kcml_assets.study.load import load_study
from kcml_assets.terminal.answers import print_gene, print_term, print_variant
from kcml_assets.terminal.export import export

# Each feature's steps, the table to query, and the page that sets it beside its peer.
FEATURES = {
    "GO snapshot to terms": (["go/annotations", "go/terms"], "term_genes", "go_terms"),
    "Images to cells": (["*/images"], "image_fields", "embedding"),
    "Cells to wells": (["imaging/wells", "cells/wells"], "well_profiles", "cells_to_wells"),
    "Wells to genes": (["imaging/genes", "kinome/genes", "*/replicates"], "gene_replicates", ""),
    "Gene profiles": (["viability/profiles", "demeter2_rnai/profiles"], "gene_profiles", ""),
    "KCML": (["viability/kcml/classifiers", "demeter2_rnai/kcml/classifiers"], "gene_scores", "kcml_speed"),
    "Joint learner": (["viability/joint/classifiers", "demeter2_rnai/joint/classifiers"], "gene_scores", ""),
    "Fusion": (["all/joint/classifiers"], "fusion_signal", ""),
    "Baselines": (["[vd]*/random_sets_and_clusters", "[vd]*/baselines"], "baselines", ""),
    "Predictions and siRNA seeds": (["*/seeds", "*/predictions"], "predictions", ""),
    "Temporal validation": (["go/changes", "*/temporal"], "temporal_validation", ""),
    "Networks and pathways": (["networks/*", "pathways/*", "*/enrichment"], "network_enrichment", ""),
    "Interpretation": (["*/interpretation", "*/coverage"], "classifier_features", ""),
    "Cohorts": (["*/cohort"], "signature_scores", "metagene"),
    "Variant calls": (["*/calls"], "vip_calls", "vip_speed"),
    "Variant maps": (["*/allele_map", "*/single_cells", "*/comparison"], "vip_allele_map", "vip_speed"),
}
KEYS = ("gene", "term_id", "variant", "well", "patient")
METHOD = f"""\
Wall-clock time. Small is the simulated demo. Large is two studies:

{full_studies.DESCRIPTION}

| Column | Times |
|---|---|
| CLI | `kcml run` in a new process, after the feature's newest builds were deleted: start-up, the work and its checks |
| Dagster | A run of just those assets with their checks, in a process that has its imports |
| Python | The steps' own functions within that run, with writing their tables |
| SQL | Opening `kcml.duckdb` and fetching one gene's, term's or well's rows of its table; median of three |"""


def plan_of(folder: Path) -> Plan:
    study = load_study(folder)
    return Plan(study, study_steps(study))


def newest(plan: Plan, step: Step) -> str:
    return max(plan.snapshots, default="") if step.by_snapshot else ""


def delete_builds(plan: Plan, steps: list[Step]) -> None:
    for step in steps:
        (plan.store.folder(plan.current(step, newest(plan, step))).parent / "current.json").unlink()


def typical_ms(work: Callable[[], object]) -> int:
    return round(1000 * typical(work)[0])


def sql_ms(folder: Path, table: str) -> int:
    last = query(folder, f"FROM {table} LIMIT 1000").iloc[-1]
    key = next(name for name in (*KEYS, last.index[0]) if name in last)
    return typical_ms(partial(query, folder, f"FROM {table} WHERE {key} = '{last[key]}'"))


def time_features(folder: Path) -> list[dict[str, object]]:
    plan, rows = plan_of(folder), []
    built = [step for step in plan.steps if plan.current(step, newest(plan, step))]
    with plan.store.lock(), runner_for(plan.study, plan.steps, None) as runner:

        def in_dagster(steps: list[Step]) -> None:
            for step in steps:
                if faults := runner.steps([step], newest(plan, step)):
                    raise SystemExit(faults[0])

        for feature, (patterns, table, peer) in FEATURES.items():
            if steps := [step for step in built if any(fnmatch(step.name, p) for p in patterns)]:
                delete_builds(plan, steps)
                rows.append(
                    {
                        "feature": feature,
                        "steps": steps,
                        "Dagster, s": timed(partial(in_dagster, steps))[0],
                        "Python, s": sum(plan.current(step, newest(plan, step)).seconds for step in steps),
                        "SQL, ms": sql_ms(folder, table),
                        "beside its peer": f"[{peer}]({peer}.md)" if peer else "",
                    }
                )
    for row in rows:
        delete_builds(plan, row.pop("steps"))
        row["CLI, s"] = kcml("run", folder).seconds
    return rows


def time_report(folder: Path) -> dict[str, object]:
    plan, page = plan_of(folder), report_path(folder)
    page.unlink()
    row = {"feature": "Report", "CLI, s": kcml("run", folder).seconds, "SQL, ms": "", "beside its peer": ""}
    with plan.store.lock(), runner_for(plan.study, plan.steps, None) as runner:
        row["Dagster, s"] = timed(partial(runner.op, "report"))[0]
    return row | {"Python, s": timed(partial(write_report, folder, page, "study", simulated=False))[0]}


def time_questions(functions: Path, variants: Path) -> pd.DataFrame:
    gene, term = query(functions, "SELECT gene, term_id FROM term_candidates ORDER BY score DESC").iloc[0]
    variant = query(variants, "SELECT max(variant) FROM vip_calls").iloc[0, 0]
    by_gene, output = f"FROM gene_functions WHERE gene = '{gene}'", functions / "candidates.csv"
    # The command's arguments, the function behind it, and the query that answers the same question.
    questions = {
        "A gene": (["gene", functions, gene], partial(print_gene, functions, gene, None, None, 10), by_gene),
        "A term": (
            ["term", functions, term],
            partial(print_term, functions, term, None, None, 10),
            f"FROM term_candidates WHERE term_id = '{term}'",
        ),
        "A variant": (
            ["variant", variants, variant],
            partial(print_variant, variants, variant),
            f"FROM vip_calls WHERE variant = '{variant}'",
        ),
        "All candidates, to a file": (
            ["export", functions, "-o", output],
            partial(export, functions, output),
            "",
        ),
        "A gene, by `kcml sql`": (["sql", functions, by_gene], None, ""),
        "A gene's every score": (None, None, f"FROM gene_scores WHERE gene = '{gene}'"),
        "A term's every score": (None, None, f"FROM gene_scores WHERE term_id = '{term}'"),
        "`kcml run`, with nothing to do": (["run", functions], None, ""),
        "`kcml status`": (["status", functions], None, ""),
        "`kcml --help`": (["--help"], None, ""),
    }
    with redirect_stdout(io.StringIO()):
        return pd.DataFrame(
            {
                "question": name,
                "CLI, ms": typical_ms(partial(kcml, *command)) if command else "",
                "Python, ms": typical_ms(function) if function else "",
                "SQL, ms": typical_ms(partial(query, variants if "vip" in sql else functions, sql))
                if sql
                else "",
            }
            for name, (command, function, sql) in questions.items()
        )


def time_studies(size: str, functions: Path, plates: Path) -> list[str | pd.DataFrame]:
    folders = list(dict.fromkeys([functions, plates]))
    for folder in folders:
        kcml("run", folder)
    rows = [row for folder in folders for row in time_features(folder)] + [time_report(functions)]
    table = pd.DataFrame(rows)[["feature", "CLI, s", "Dagster, s", "Python, s", "SQL, ms", "beside its peer"]]
    return [
        f"## {size}",
        table.round(1),
        time_questions(functions, plates),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        demo = write_demo(Path(name) / "demo")
        small = time_studies("Small", demo, demo)
        functions = full_studies.write_functions(Path(name) / "functions")
        large = time_studies("Large", functions, full_studies.write_plates(Path(name) / "plates"))
    write_page("interfaces", "Every feature through every interface", METHOD, *small, *large)


if __name__ == "__main__":
    main()
