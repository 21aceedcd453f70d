"""Tables of term classifiers and their scores."""

from kcml_assets.pipeline.table import Table, count, flag, number, share, single, text
from kcml_assets.tables.common import FEATURE, GENE, GENE_ID, MODEL, SCREEN, SNAPSHOT, TERM_ID, TERM_NAME

TRAINED = (SCREEN, SNAPSHOT, MODEL)
TERM_KEY = ("screen", "snapshot", "model", "term_id")
SCORE = single("score", "Higher is likelier. From models that left the gene out.")

TERM_CLASSIFIERS = Table(
    "term_classifiers",
    "Each trained term, and how it did on the sealed genes.",
    (
        *TRAINED,
        TERM_ID,
        TERM_NAME,
        count("n_train", "The term's training genes."),
        count("n_test", "The term's sealed genes."),
        share("prevalence", "The term's share of the sealed genes. Lift is `test_ap` over this."),
        share("test_auroc", "Area under the ROC curve on sealed genes."),
        share("test_ap", "Average precision on sealed genes."),
        share("train_recall", "Recall on training genes that the model left out."),
        share("test_recall", "Recall on sealed genes."),
        share("test_fpr", "False-positive rate on sealed genes."),
        share("p_value", "One-sided Mann-Whitney test that `test_auroc` is above 0.5."),
        share("q_value", "`p_value` after Benjamini-Hochberg across the terms."),
        flag("classifiable", "Whether it passes the paper's gate and 5% FDR. Only these make predictions."),
    ),
    key=TERM_KEY,
)
SKIPPED_TERMS = Table(
    "skipped_terms",
    "The terms that were not trained, and why.",
    (*TRAINED, TERM_ID, TERM_NAME, count("n_screened", "Its genes in the screen."), text("reason", "Why.")),
    key=TERM_KEY,
)
GENE_SCORES = Table(
    "gene_scores",
    "Every screened gene's score for every trained term, for the newest snapshots.",
    (*TRAINED, TERM_ID, GENE, SCORE),
    key=(*TERM_KEY, "gene"),
)
TERM_CURVES = Table(
    "term_curves",
    "Points on each term's ROC and precision-recall curves, on sealed genes.",
    (
        *TRAINED,
        TERM_ID,
        share("recall", "The share of the term's genes found."),
        share("fpr", "The false-positive rate at that recall."),
        share("precision", "The precision at that recall."),
    ),
    key=(*TERM_KEY, "recall"),
)
TERM_FEATURES = Table(
    "term_features",
    "The features that forward selection kept for each `kcml` classifier.",
    (
        *TRAINED,
        TERM_ID,
        count("position", "The order in which it was kept."),
        FEATURE,
        share(
            "ks_statistic", "Kolmogorov-Smirnov distance between the term's training genes and the others."
        ),
        share("ks_p", "Its p-value, which ordered the features."),
        share("f_score", "The out-of-resample F-score once it was added."),
    ),
    key=(*TERM_KEY, "feature"),
)
TERM_SVMS = Table(
    "term_svms",
    "Each `kcml` classifier as tested: score = intercept + sum of weight * exp(-|x - support|^2 / sigma^2).",
    (
        *TRAINED,
        TERM_ID,
        number("sigma", "The kernel's width."),
        number("intercept", "The mean of the SVMs' intercepts."),
        number("threshold", "A score above this is a positive call. Set on training genes."),
        share("f_score", "The out-of-resample F-score at the chosen sigma."),
        count("n_features", "Its rows in `term_features`."),
        count("n_support", "Its rows in `term_support`."),
    ),
    key=TERM_KEY,
)
TERM_SUPPORT = Table(
    "term_support",
    "The support genes of each `kcml` classifier.",
    (*TRAINED, TERM_ID, GENE, single("weight", "Its signed weight, averaged over the SVMs.")),
    key=(*TERM_KEY, "gene"),
)
SCORED_GENES = Table(
    "scored_genes",
    "The genes of `gene_scores`, in its order, with the ids by which a later snapshot knows them.",
    (GENE, GENE_ID),
    key=("gene",),
    published=False,
)
CALL_COLUMNS = (
    GENE,
    SCORE,
    count(
        "rank", "Its place among the term's genes that are not `known`; NULL if it is known.", nullable=True
    ),
    flag("known", "Whether the snapshot already annotates the gene to the term."),
    share(
        "expected_precision",
        "The share of sealed genes ranked this high that belong to the term, smoothed. "
        "Its sum over a list is the number expected to hold; fewer will, if the term is already well curated.",
    ),
    share("precision_low", "The lower end of the 95% interval of `expected_precision`."),
    share("precision_high", "The upper end."),
)
POSITIVE_CALLS = Table(
    "positive_calls",
    "The positive calls of classifiable terms, before the off-target filter.",
    (TERM_ID, TERM_NAME, *CALL_COLUMNS),
    key=("term_id", "gene"),
    published=False,
)
PREDICTIONS = Table(
    "predictions",
    "The positive calls of classifiable terms.",
    (
        *TRAINED,
        TERM_ID,
        TERM_NAME,
        *CALL_COLUMNS,
        flag(
            "off_target", "Whether an siRNA seed explains it; NULL without an siRNA library.", nullable=True
        ),
    ),
    key=(*TERM_KEY, "gene"),
)
LOOKALIKES = Table(
    "lookalikes",
    "The annotated genes that a new prediction most resembles: for each term's best 50, and each gene's best.",
    (
        *TRAINED,
        TERM_ID,
        GENE,
        count("position", "1 for the closest."),
        text("lookalike", "A gene that the snapshot annotates to the term."),
        share("similarity", "Cosine of their half-whitened profiles; in a fusion, the mean over screens."),
    ),
    key=(*TERM_KEY, "gene", "position"),
)
FUSION_SIGNAL = Table(
    "fusion_signal",
    "For each term of the fusion, which screens carry its signal, judged on sealed genes.",
    (
        *TRAINED,
        TERM_ID,
        text("source", "One of the fused screens."),
        count("n_test", "The term's sealed genes that it holds."),
        share("auroc_alone", "AUROC of its part of the score, among the genes that it holds.", nullable=True),
        share(
            "q_value", "Whether that is above 0.5, after Benjamini-Hochberg across all rows.", nullable=True
        ),
        flag("carries_signal", "Whether `q_value` is at most 0.05."),
        number("auroc_gain", "The fusion's AUROC, less that without this screen's part."),
        number("ap_gain", "The same for average precision. Near zero where other screens see the same."),
    ),
    key=(*TERM_KEY, "source"),
)
