"""Tables of a screen at the level of genes."""

from kcml_assets.pipeline.table import Table, count, flag, single, text
from kcml_assets.tables.common import FEATURE, GENE, GENE_ID, SCREEN

GENE_PROFILES = Table(
    "gene_profiles",
    "Each gene's phenotype: cleaned, imputed, averaged over repeats and z-scored.",
    (SCREEN, GENE, FEATURE, single("value", "A z-score across the screen's genes.")),
    key=("screen", "gene", "feature"),
)
SCREEN_GENES = Table(
    "screen_genes",
    "The genes that each screen holds.",
    (
        SCREEN,
        GENE,
        GENE_ID,
        flag("sealed", "Whether it is a test gene, whose annotations shape no choice."),
        count("n_rows", "The input rows that were averaged into it."),
        text("plate", "Its library plate, where that is known.", nullable=True),
    ),
    key=("screen", "gene"),
)
