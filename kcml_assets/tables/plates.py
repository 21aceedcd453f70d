"""Tables of images, cells and wells, and of the way from wells to genes."""

from kcml_assets.pipeline.table import Column, Table, count, flag, number, share, single, text
from kcml_assets.tables.common import FEATURE, SCREEN

SOURCE = text("screen", "The screen's or variant experiment's name in kcml.yaml.")
PLATE = text("plate", "The physical plate.")
WELL = text("well", "The well, such as `A01`.")
TYPED_GENE = text("perturbation", "The gene, as one of its wells names it.")


def _correlation(name: str, meaning: str) -> Column:
    return Column(name, "DOUBLE", meaning, between=(-1.001, 1.001))


CELL_FILES = Table(
    "cell_files",
    "The Parquet files that hold single cells. Cells are never loaded into the database.",
    (
        SOURCE,
        text("source", "The file that was read, or the plate that was imaged."),
        text("path", "The Parquet file, absolute or relative to the study."),
        Column("n_cells", "BIGINT", "Its rows.", between=(1, None)),
    ),
    key=("screen", "path"),
)
IMAGE_FIELDS = Table(
    "image_fields",
    "Each field of view, and the cells cropped from it.",
    (
        SOURCE,
        PLATE,
        WELL,
        text("site", "The field's number in its well."),
        count("n_cells", "NULL where an image was unreadable; `left_out` says why.", nullable=True),
    ),
    key=("screen", "plate", "well", "site"),
)
ILLUMINATION = Table(
    "illumination",
    "How each plate's images were corrected and scaled.",
    (
        SOURCE,
        PLATE,
        text("stain", "Its name in `channels`."),
        count("n_fields", "The fields that were averaged."),
        flag("corrected", "False where the fields are too few to tell the lamp from the cells."),
        number("darkest", "The illumination function's minimum; its mean is 1."),
        number("brightest", "Its maximum."),
        number("white", "The corrected intensity that the network sees as white."),
    ),
    key=("screen", "plate", "stain"),
)
WELLS = Table(
    "wells",
    "What is in each well, and whether it is used.",
    (
        SOURCE,
        PLATE,
        WELL,
        count("plate_row", "From 1; NULL if the well's name gives no position.", nullable=True),
        count("plate_column", "From 1.", nullable=True),
        text("perturbation", "The gene, or in an experiment the allele, as typed.", nullable=True),
        text("gene", "In an experiment, the allele's gene as typed, where a column gives it.", nullable=True),
        text(
            "role",
            "`sample`, `negative`, `positive` or `unlabelled`.",
            pattern="sample|negative|positive|unlabelled",
        ),
        count("cell_count", "NULL where it is not known.", nullable=True),
        flag("measured", "Whether it has rows in `well_profiles`."),
        text("excluded", "Why later steps do not use it; NULL if they do.", nullable=True),
    ),
    key=("screen", "plate", "well"),
)
WELL_PROFILES = Table(
    "well_profiles",
    "Each well's features before normalisation.",
    (
        SOURCE,
        PLATE,
        WELL,
        text("feature", "From cells, `<name>__<statistic>`, such as `Nuclei_Area__q25`."),
        single("value", "NULL where it is missing or undefined.", nullable=True),
    ),
    key=("screen", "plate", "well", "feature"),
)
PLATE_QUALITY = Table(
    "plate_quality",
    "Each plate's controls and position effects. An effect is a share of variance beyond chance.",
    (
        SOURCE,
        PLATE,
        count("n_wells", "Wells that are used."),
        count("n_negative", "Negative controls among them."),
        count("n_positive", "Positive controls, however few cells they have."),
        share("edge_effect", "Of lying on the outermost rows or columns in use.", nullable=True),
        share("edge_p", "From shuffling the wells.", nullable=True),
        share("row_effect", "Of the row.", nullable=True),
        share("row_p", "From shuffling the wells.", nullable=True),
        share("column_effect", "Of the column.", nullable=True),
        share("column_p", "From shuffling the wells.", nullable=True),
    ),
    key=("screen", "plate"),
)
GENE_WELLS = Table(
    "gene_wells",
    "The wells behind each gene, and its bin of cell number.",
    (
        SCREEN,
        TYPED_GENE,
        count("n_wells", "The wells that were averaged."),
        text("plate", "The first of their plates, which stands for its library plate."),
        number("cell_count", "Their mean cell count.", nullable=True),
        number("cell_number", "The mean of their counts' z-scores by plate.", nullable=True),
        count("bin", "Its bin in `cell_number_bins`; NULL if there was no correction.", nullable=True),
    ),
    key=("screen", "perturbation"),
)
CORRECTED_PROFILES = Table(
    "corrected_profiles",
    "Gene averages after the correction for cell number, before cleaning.",
    (SCREEN, TYPED_GENE, FEATURE, single("value", "A z-score.", nullable=True)),
    key=(),
    published=False,
)
PLATE_STATISTICS = Table(
    "plate_statistics",
    "What each plate was z-scored by: its samples and negative controls.",
    (
        SCREEN,
        PLATE,
        FEATURE,
        count("n_wells", "Wells with a value."),
        number("mean", "Their mean.", nullable=True),
        number("sd", "Their standard deviation. Where it is 0, so are the z-scores.", nullable=True),
    ),
    key=("screen", "plate", "feature"),
)
CELL_NUMBER_BINS = Table(
    "cell_number_bins",
    "The correction for cell number: in each bin, (value - intercept - slope x cell_number) / sd.",
    (
        SCREEN,
        count("bin", "From 1, the fewest cells."),
        FEATURE,
        number("lowest", "The bin's lowest `cell_number` in `gene_wells`."),
        number("highest", "Its highest."),
        count("n_genes", "Genes with a value."),
        number("intercept", "Of the feature's line in the bin.", nullable=True),
        number("slope", "Of that line."),
        number("sd", "Of the genes about that line.", nullable=True),
    ),
    key=("screen", "bin", "feature"),
)
CELL_NUMBER_CORRELATIONS = Table(
    "cell_number_correlations",
    "Each feature's Spearman correlation with cell number, over genes.",
    (
        SCREEN,
        FEATURE,
        _correlation("uncorrected", "Before the correction."),
        _correlation("corrected", "After it."),
    ),
    key=("screen", "feature"),
)
GENE_REPLICATES = Table(
    "gene_replicates",
    "Whether each gene's wells are more alike than random wells of the same plates.",
    (
        SCREEN,
        TYPED_GENE,
        count("n_replicates", "Its wells; genes with one are not listed."),
        _correlation("replicate_similarity", "Their median Pearson correlation, after z-scoring by plate."),
        _correlation("threshold", "The 95th percentile of that in random groups of the same size."),
        flag("replicates", "Whether it is above the threshold."),
    ),
    key=("screen", "perturbation"),
)
