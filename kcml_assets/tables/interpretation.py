"""Tables of what the newest snapshot's classifiers saw, and of how their terms relate."""

from kcml_assets.pipeline.table import Table, count, flag, number, share, text
from kcml_assets.tables.classifiers import TERM_KEY, TRAINED
from kcml_assets.tables.common import FEATURE, GENE, TERM_ID, TERM_NAME

JACCARD = share("jaccard", "The Jaccard index of the two terms' calls.")
KNOWN = flag("known", "Whether the snapshot annotates the gene to `term_id`.")

CLASSIFIER_FEATURES = Table(
    "classifier_features",
    "Each classifiable term's features, with the direction and size of their change.",
    (
        *TRAINED,
        TERM_ID,
        count("position", "The order of selection, or else of size."),
        FEATURE,
        flag(
            "selected",
            "True if forward selection kept it. `joint` uses all features, so its ten strongest are listed.",
        ),
        text("direction", "`higher` or `lower` in the called genes."),
        number("effect", "The called genes' mean less the other genes', in standard deviations."),
        number("known_effect", "The same for the known genes."),
    ),
    key=(*TERM_KEY, "feature"),
)
FEATURE_COUNTS = Table(
    "feature_counts",
    "The rows of `classifier_features`, counted by kind of feature.",
    (
        *TRAINED,
        TERM_ID,
        text("counted_by", "`category`, `statistic`, or the statistic's `measurement` type."),
        text("class", "Such as `Texture`, `iqr` or `spread`."),
        count("n_higher", "The term's features in the class that are higher in its calls."),
        count("n_lower", "Those that are lower."),
        count("n_features", "All the screen's features in the class, to scale by."),
    ),
    key=(*TERM_KEY, "counted_by", "class"),
)
TERM_CLUSTERS = Table(
    "term_clusters",
    "Classifiable terms, clustered by the mean phenotype of their calls over all features.",
    (
        *TRAINED,
        TERM_ID,
        TERM_NAME,
        count("cluster", "One of at most ten."),
        count("position", "Its place in the dendrogram."),
    ),
    key=TERM_KEY,
)
TERM_NETWORK = Table(
    "term_network",
    "Links between classifiable terms whose calls overlap. Also under exports/, as GraphML for Cytoscape.",
    (
        *TRAINED,
        text("source", "A term's id."),
        text("target", "The other term's id."),
        count("n_shared", "The genes that both call."),
        JACCARD,
        flag(
            "strong", "True above `follow_up.term_overlap`; false for a link that joins two separate parts."
        ),
    ),
    key=("screen", "snapshot", "model", "source", "target"),
)
MULTISCALE_VIEWS = Table(
    "multiscale_views",
    "A followed-up term's known genes and 50 best predictions, ranked under it and its ten closest terms.",
    (
        *TRAINED,
        TERM_ID,
        GENE,
        KNOWN,
        text("under_term_id", "The term whose scores rank the gene."),
        JACCARD,
        count("screen_rank", "Its place among all screened genes; 1 is best."),
        number("rank_z", "That rank, z-scored; higher is better."),
        flag("called", "Whether `under_term_id` calls the gene."),
    ),
    key=(*TERM_KEY, "gene", "under_term_id"),
)
SUBPHENOTYPE_WEIGHTS = Table(
    "subphenotype_weights",
    "The logistic regression that imitates a followed-up term's calls.",
    (*TRAINED, TERM_ID, FEATURE, number("weight", "Its coefficient, which scales the feature for t-SNE.")),
    key=(*TERM_KEY, "feature"),
)
SUBPHENOTYPE_EMBEDDINGS = Table(
    "subphenotype_embeddings",
    "t-SNE of a followed-up term's 50 best new predictions, and up to 120 each of known, new and other genes.",
    (
        *TRAINED,
        TERM_ID,
        GENE,
        KNOWN,
        flag("called", "Whether the term calls the gene."),
        number("x", "The first axis."),
        number("y", "The second axis."),
    ),
    key=(*TERM_KEY, "gene"),
)
TERM_COVERAGE = Table(
    "term_coverage",
    "Which terms each screen and feature subset can classify, and which others can too.",
    (
        *TRAINED,
        TERM_ID,
        TERM_NAME,
        share("test_auroc", "Area under the ROC curve on sealed genes."),
        share("test_recall", "Recall on sealed genes."),
        text(
            "also_in",
            "The other screens and subsets in which the model classifies it; NULL if none.",
            nullable=True,
        ),
    ),
    key=TERM_KEY,
)
