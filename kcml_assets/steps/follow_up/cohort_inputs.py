"""What the cohort step loads: matched patients, and gene sets cut down to the measured genes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.genes import GeneTable, unmapped
from kcml_assets.left_out import each_left_out, left_out_rows
from kcml_assets.pipeline.context import Context
from kcml_assets.readers.cohorts import Clinical, read_expression
from kcml_assets.readers.gene_lists import read_gene_list, read_gene_sets
from kcml_assets.steps.follow_up.followed import chosen_terms, on_target
from kcml_assets.steps.go import GoSteps
from kcml_assets.steps.models.classifiers import Trained
from kcml_assets.study.cohorts import Cohort
from kcml_assets.study.follow_up import FollowUp
from kcml_assets.tables.go import TERM_GENES
from kcml_assets.validation.cohort.patients import match_patients, patient_of, usable_genes

MIN_PATIENTS = 3
MOST_STRATA = 12
# Correlating a file's sets with each other grows as the square of their number.
MOST_OWN_REFERENCES = 100


@dataclass(frozen=True)
class Patients:
    """Every frame has a row a matched patient."""

    expression: pd.DataFrame
    records: pd.DataFrame  # sample, time, event, subtype
    covariates: pd.DataFrame
    strata: pd.DataFrame
    n_samples: int
    left_out: list[pd.DataFrame]


@dataclass(frozen=True)
class GivenSets:
    sets: dict[str, list[str]]
    sources: pd.DataFrame  # rows of cohort_gene_sets
    references: dict[str, list[str]]
    cancer_genes: list[str]
    left_out: list[pd.DataFrame]


def load_patients(settings: Cohort, genes: GeneTable) -> Patients:
    clinical = Clinical(settings.clinical, settings.patient)
    known = set(clinical.patients.map(patient_of))
    typed = read_expression(settings.expression, lambda name: patient_of(name) in known, settings.patient)
    matches, unmatched = match_patients(typed.index, clinical.patients)
    if len(matches) < MIN_PATIENTS:
        raise InputError(
            f"{settings.expression}: only {len(matches)} tumour samples match a row of {settings.clinical.name}."
        )
    index = pd.Index(matches["patient"])

    values = typed.loc[matches["sample"]].set_axis(index)
    if settings.log_transform:
        if (values < 0).any(axis=None):
            raise InputError(
                f"{settings.expression} has negative values, so it holds no counts. Remove `log_transform`."
            )
        values = np.log2(1 + values)
    resolved = genes.resolve(values.columns)
    expression, unusable = usable_genes(values.set_axis(pd.Index(resolved["gene"]), axis=1))
    if expression.empty:
        raise InputError(
            f"{settings.expression}: none of its genes, such as {', '.join(values.columns[:4])}, is known and varies."
        )

    def of_matches(columns: dict[str, pd.Series]) -> pd.DataFrame:
        return pd.DataFrame(columns, clinical.patients).loc[matches["record"]].set_axis(index)

    records = of_matches(_outcomes(settings, clinical))
    covariates = of_matches({name: clinical.covariate(name) for name in settings.covariates})
    strata = of_matches({name: clinical.labels(name) for name in settings.strata})
    for name, levels in strata.nunique().items():
        if levels > MOST_STRATA:
            raise InputError(
                f"{settings.clinical}: the stratum {name!r} has {levels} levels. Group it into {MOST_STRATA} or fewer."
            )
    left_out = [rows.assign(n_rows=1) for rows in (unmatched, unusable)]
    for name, column in dict([*records.items(), *covariates.items(), *strata.items()]).items():
        lacking = each_left_out("patient", index[column.isna()], f"no {name}, so in no test that needs it")
        left_out.append(left_out_rows(lacking))
    return Patients(
        expression,
        records.assign(sample=matches["sample"].array),
        covariates,
        strata,
        len(typed),
        [unmapped(resolved), *left_out],
    )


def _outcomes(settings: Cohort, clinical: Clinical) -> dict[str, pd.Series]:
    columns = {}
    if settings.time and settings.event:
        time = clinical.numbers(settings.time)
        columns = {"time": time.where(time >= 0), "event": clinical.events(settings.event).astype("boolean")}
    if settings.subtype:
        subtype = clinical.labels(settings.subtype)
        columns["subtype"] = subtype.mask(
            subtype.str.lower().isin([label.lower() for label in settings.unlabelled])
        )
    return columns


def load_gene_sets(
    context: Context,
    follow_up: FollowUp,
    settings: Cohort,
    go: GoSteps,
    models: Sequence[Trained],
    measured: pd.Index,
) -> GivenSets:
    left_out = []

    def resolved(rows: pd.DataFrame) -> pd.DataFrame:
        genes = context.genes().resolve(rows["identifier"])
        left_out.append(unmapped(genes))
        return rows.assign(gene=genes["gene"].array)

    parts = [pd.DataFrame(columns=["gene_set", "source", "identifier", "gene"], dtype="str")]
    if settings.gene_sets:
        parts.append(resolved(read_gene_sets(settings.gene_sets)).assign(source="gene_sets"))
    if settings.genes:
        parts.append(
            resolved(pd.DataFrame({"gene_set": settings.genes, "identifier": settings.genes})).assign(
                source="genes"
            )
        )
    rows = pd.concat(
        parts + _term_sets(context, follow_up, settings.top_predictions, go, models), ignore_index=True
    )
    if (origins := rows.groupby("gene_set")["source"].nunique()).gt(1).any():
        raise InputError(
            f"{settings.gene_sets}: the set {origins.idxmax()!r} has the name of another set to test. Rename it."
        )

    sets = _measured(rows, measured)
    sources = rows.drop_duplicates("gene_set").set_index("gene_set").sort_index()
    sizes = rows["gene"].fillna(rows["identifier"]).groupby(rows["gene_set"]).nunique()
    sources = sources.assign(n_genes=sizes, n_measured=[len(genes) for genes in sets.values()]).reset_index()
    absent = rows.loc[rows["gene"].notna() & ~rows["gene"].isin(measured), "gene"]
    left_out.append(left_out_rows(each_left_out("gene", absent, "in a gene set, but not measured")))

    own = rows[rows["source"] == "gene_sets"]
    if settings.references:
        references = _measured(resolved(read_gene_sets(settings.references)), measured)
    else:
        references = _measured(own, measured) if own["gene_set"].nunique() <= MOST_OWN_REFERENCES else {}
    listed = pd.DataFrame(
        {"identifier": read_gene_list(settings.cancer_genes) if settings.cancer_genes else []}
    )
    return GivenSets(sets, sources, references, resolved(listed)["gene"].dropna().tolist(), left_out)


def _term_sets(
    context: Context, follow_up: FollowUp, top: int, go: GoSteps, models: Sequence[Trained]
) -> list[pd.DataFrame]:
    """For each chosen term, its best new predictions; and its known genes, to compare them with."""
    parts = []
    term_genes = context.read(go.terms, TERM_GENES) if models else pd.DataFrame()
    for one in models:
        names = chosen_terms(context, follow_up, one)[["term_id", "term_name"]].assign(
            snapshot=context.snapshot
        )
        new = on_target(context, one).query("not known").merge(names)
        best = new.sort_values(["score", "gene"], ascending=[False, True]).groupby("term_id").head(top)
        suffix = f" predicted by {one.screen.name}/{one.model}"
        parts.append(
            best.assign(gene_set=best["term_id"] + suffix, source="predictions", **one.classifiers.labels)
        )
        known = term_genes.merge(names)
        parts.append(known.assign(gene_set=known["term_id"] + " known", source="annotations"))
    return parts


def _measured(rows: pd.DataFrame, measured: pd.Index) -> dict[str, list[str]]:
    """Sorted by name and gene, so that the order of a file's rows changes nothing."""
    found = rows[rows["gene"].isin(measured)].groupby("gene_set")["gene"].unique()
    return {name: sorted(found.get(name, [])) for name in sorted(rows["gene_set"].unique())}
