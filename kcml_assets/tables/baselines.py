"""Tables of the baselines, and of how the models compare with them."""

from kcml_assets.pipeline.table import Table, count, flag, number, share, text
from kcml_assets.tables.common import GENE, MODEL, SCREEN, SNAPSHOT, TERM_ID

BASELINE = text("baseline", "Such as `kmeans_50`, `logistic_regression` or `random_sets`.")
RESULTS = (
    BASELINE,
    TERM_ID,
    share("test_auroc", "Area under the ROC curve on sealed genes."),
    share("test_ap", "Average precision on sealed genes."),
    share("prevalence", "The term's share of the sealed genes. Lift is `test_ap` over this."),
    share("q_value", "Mann-Whitney test of `test_auroc`, after Benjamini-Hochberg across the terms."),
)
JACKKNIFE_COLUMNS = (
    count("left_out", "The group of sealed genes that was left out; 0 for none."),
    share("auroc", "The mean over terms."),
    number("lift", "The mean over terms."),
)

BASELINES = Table(
    "baselines",
    "How simpler rankings do on the same sealed genes. For random sets, `term_id` names the set.",
    (SCREEN, SNAPSHOT, *RESULTS),
    key=("screen", "snapshot", "baseline", "term_id"),
)
MODEL_COMPARISON = Table(
    "model_comparison",
    "Each model against each baseline and the other model, with paired 95% intervals over sealed genes.",
    (
        SCREEN,
        SNAPSHOT,
        MODEL,
        text("rival", "A baseline, or the other model."),
        flag("uses_phenotypes", "False for random sets, annotation count, chromosome position and plate."),
        count("n_terms", "The trained terms, classifiable or not, that the means are over."),
        share("auroc", "The model's mean AUROC."),
        share("rival_auroc", "The rival's."),
        number("auroc_gain", "`auroc` less `rival_auroc`."),
        number("auroc_gain_low", "The lower end of its interval."),
        number("auroc_gain_high", "The upper end."),
        number("lift", "The model's mean of average precision over prevalence."),
        number("rival_lift", "The rival's."),
        number("lift_ratio", "`lift` over `rival_lift`."),
        number("lift_ratio_low", "The lower end of its interval."),
        number("lift_ratio_high", "The upper end."),
    ),
    key=("screen", "snapshot", "model", "rival"),
)
GENE_CLUSTERS = Table(
    "gene_clusters",
    "Each gene's cluster under each clustering baseline.",
    (BASELINE, GENE, count("cluster", "The cluster's number.")),
    key=("baseline", "gene"),
    published=False,
)
RANDOM_SET_RESULTS = Table(
    "random_set_results",
    "How the models do on random gene sets.",
    RESULTS,
    key=("baseline", "term_id"),
    published=False,
)
RANDOM_SET_JACKKNIFE = Table(
    "random_set_jackknife",
    "The means of `random_set_results` without each group of sealed genes.",
    (BASELINE, *JACKKNIFE_COLUMNS),
    key=("baseline", "left_out"),
    published=False,
)
SEALED_JACKKNIFE = Table(
    "sealed_jackknife",
    "A model's means without each group of sealed genes, from which paired intervals come.",
    JACKKNIFE_COLUMNS,
    key=("left_out",),
    published=False,
)
