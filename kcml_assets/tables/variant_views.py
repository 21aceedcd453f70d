"""Alleles as profiles and maps, their single cells, and two assays side by side."""

from kcml_assets.pipeline.table import Table, count, number, share, single, text
from kcml_assets.tables.common import FEATURE
from kcml_assets.tables.variants import ALLELE, ALLELE_GENE, EXPERIMENT, REFERENCE, VARIANT

OTHER_EXPERIMENT = text("other_experiment", "The experiment that it is compared with, later by name.")
UMAP = (single("umap_x", "The first UMAP coordinate."), single("umap_y", "The second UMAP coordinate."))
COMPONENT = count("component", "The canonical component, from 1.")

ALLELE_PROFILES = Table(
    "allele_profiles",
    "Each allele's profile: the median of its normalised wells.",
    (EXPERIMENT, ALLELE, FEATURE, single("value", "The median.")),
    # Written from a matrix, so it has no repeats, and looking for them would take longer than the calls.
    key=(),
)

VIP_NORMALIZATION = Table(
    "vip_normalization",
    "What was fitted on the controls. A well is (value - centre) / scale - trend, and then spherized.",
    (
        EXPERIMENT,
        text(
            "statistic",
            "centre, scale, trend, sphere_centre, or sphere_axis (scaled to the controls' spread).",
        ),
        text("applies_to", "A centre's plate, a trend's well or an axis's number; else all.", nullable=True),
        FEATURE,
        single("value", "The statistic.", nullable=True),
    ),
    key=(),
)

VIP_ALLELE_MAP = Table(
    "vip_allele_map",
    "A UMAP of the alleles' profiles, and their order in the clustered correlation matrix.",
    (
        EXPERIMENT,
        ALLELE_GENE,
        ALLELE,
        *UMAP,
        count(
            "matrix_order", "Its row in the matrix, which holds the 500 strongest profiles.", nullable=True
        ),
    ),
    key=("experiment", "allele"),
)

VIP_ALLELE_CORRELATIONS = Table(
    "vip_allele_correlations",
    "Similarities between the 500 strongest allele profiles.",
    (EXPERIMENT, ALLELE, text("other_allele", "The second allele."), single("r", "Their similarity.")),
    key=("experiment", "allele", "other_allele"),
)

VIP_CELL_CLASSES = Table(
    "vip_cell_classes",
    "Equally many reference, variant and control cells, classed by whose cells their five nearest neighbours are.",
    (
        EXPERIMENT,
        VARIANT,
        REFERENCE,
        text("cell_class", "One of seven, such as `variant` or `reference+control`."),
        count("n_cells", "The cells in that class."),
    ),
    key=("experiment", "variant", "cell_class"),
)

VIP_CELL_MAP = Table(
    "vip_cell_map",
    "A UMAP for each gene, of up to 200 spherized cells of each of its alleles and of the controls.",
    (
        EXPERIMENT,
        text("gene", "The gene whose map this is."),
        text("allele", "The cell's allele, or `negative controls`."),
        count("cell", "The cell's number in its allele's sample."),
        *UMAP,
    ),
    key=("experiment", "gene", "allele", "cell"),
)

VIP_CONCORDANCE = Table(
    "vip_concordance",
    "How far two assays of the same variants agree.",
    (
        EXPERIMENT,
        OTHER_EXPERIMENT,
        text("method", "The column of `vip_calls` that is compared: `call` or `published_call`."),
        count("n_shared", "Variants in both."),
        count("n_decided", "Those that are NI in neither."),
        count("n_same_impact", "Those that are impactful in both, or neutral in both."),
        number("chance_same_impact", "How many would be if the assays were unrelated."),
        share("impact_p", "Fisher's exact test of that agreement, with variants taken as independent."),
        count("n_same_call", "Those with the very same call."),
        number("strength_correlation", "Pearson correlation of the variants' strengths.", nullable=True),
        share("strength_p", "Its p-value, with variants taken as independent.", nullable=True),
    ),
    key=("experiment", "other_experiment", "method"),
)

VIP_CCA = Table(
    "vip_cca",
    "Regularised canonical correlation of two assays' allele profiles. It needs wells, and 15 shared alleles.",
    (
        EXPERIMENT,
        OTHER_EXPERIMENT,
        COMPONENT,
        count("n_alleles", "Alleles in both."),
        number("held_out_correlation", "Between the assays' scores for alleles that the fit left out."),
        number("fitted_correlation", "The same on the alleles that were fitted; high even for noise."),
        share("p_value", "Of the held-out correlation, against refits on mismatched alleles."),
    ),
    key=("experiment", "other_experiment", "component"),
)

VIP_CCA_SCORES = Table(
    "vip_cca_scores",
    "Each allele's canonical scores, from the fit that left it out.",
    (
        EXPERIMENT,
        OTHER_EXPERIMENT,
        ALLELE,
        COMPONENT,
        number("score", "In `experiment`."),
        number("other_score", "In `other_experiment`."),
    ),
    key=("experiment", "other_experiment", "allele", "component"),
)
