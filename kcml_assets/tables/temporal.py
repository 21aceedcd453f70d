"""Tables that grade earlier predictions against later annotations."""

from kcml_assets.pipeline.table import Column, Table, count, number, share, text
from kcml_assets.tables.common import MODEL, SCREEN, TERM_ID

PAIR = (
    SCREEN,
    MODEL,
    text("trained_on", "The snapshot that the classifiers learnt from."),
    text("validated_on", "The later snapshot that grades them."),
)
PAIR_KEY = ("screen", "model", "trained_on", "validated_on")
BY_COUNT = "The same for ranking genes by how many annotations they had, with no phenotype."

TEMPORAL_VALIDATION = Table(
    "temporal_validation",
    "For each trained term, how it ranked the genes that were annotated to it later.",
    (
        *PAIR,
        TERM_ID,
        count("n_candidates", "Screened genes not annotated to the term at training. Only these are judged."),
        count("n_new", "Candidates that have since been annotated."),
        count("n_predicted", "Candidates that were predicted."),
        count("n_recovered", "New annotations that were predicted."),
        share("auroc", "Area under the ROC curve for new annotations; NULL without any.", nullable=True),
        share("ap", "Average precision for new annotations.", nullable=True),
        share(
            "stratified_auroc", "`auroc`, comparing only genes with similar annotation counts.", nullable=True
        ),
        share(
            "annotation_count_auroc", "`auroc` of ranking genes by their annotation counts.", nullable=True
        ),
        share("p_value", "Fisher's right-tail test of `n_recovered`; 1 without predictions."),
        share("q_value", "`p_value` after Benjamini-Hochberg across the terms with predictions and news."),
    ),
    key=(*PAIR_KEY, "term_id"),
    snapshot_column="validated_on",
)
TEMPORAL_SUMMARY = Table(
    "temporal_summary",
    "Temporal validation pooled over the terms.",
    (
        *PAIR,
        count("n_terms", "Terms with a new annotation."),
        count("n_new", "New annotations to terms that made predictions."),
        count("n_recovered", "Those that were predicted."),
        number("n_expected", "Those predicted when genes of similar annotation count swap predictions."),
        number("enrichment", "`n_recovered` over `n_expected`.", nullable=True),
        share("p_value", "From those swaps of whole genes."),
        share("mean_auroc", "Over all terms with a new annotation.", nullable=True),
        share("mean_auroc_classifiable", "Over the classifiable ones.", nullable=True),
        share("mean_stratified_auroc", "Over all terms, within strata of annotation count.", nullable=True),
        share("mean_annotation_count_auroc", BY_COUNT, nullable=True),
        Column(
            "heldout_correlation",
            "DOUBLE",
            "Spearman's rho of `test_auroc` and temporal `auroc`.",
            True,
            (-1, 1),
        ),
    ),
    key=PAIR_KEY,
    snapshot_column="validated_on",
)
TEMPORAL_STRATA = Table(
    "temporal_strata",
    "Temporal validation within strata of annotation count, since well-studied genes gain the most annotations.",
    (
        *PAIR,
        count("min_annotations", "The fewest direct annotations that a gene in the stratum had at training."),
        count("max_annotations", "The most."),
        count("n_genes", "Screened genes in the stratum."),
        count("n_new", "Their new annotations."),
        share("auroc", "The mean over terms, within the stratum.", nullable=True),
        share("annotation_count_auroc", BY_COUNT, nullable=True),
    ),
    key=(*PAIR_KEY, "min_annotations"),
    snapshot_column="validated_on",
)
