"""What was left out.

Also the columns that many tables share, so that one quantity has one name.
"""

from kcml_assets.pipeline.table import Table, count, text

SCREEN = text("screen", "The screen's name in kcml.yaml; `all` is the fusion of every screen.")
SNAPSHOT = text("snapshot", "The GO snapshot's folder name.", pattern=r"\d{4}-\d\d-\d\d")
MODEL = text("model", "The learner: `kcml` or `joint`.")
TERM_ID = text("term_id", "The GO id, or a plain gene set's name.")
TERM_NAME = text("term_name", "The term's name.")
GENE = text(
    "gene", "The current HGNC symbol; without a gene table, the identifier as typed.", pattern=r"\S(.*\S)?"
)
GENE_ID = text("gene_id", "The HGNC id, which outlasts a renaming; without a gene table, as typed.")
FEATURE = text("feature", "A measured feature's name.")
STEP = text("step", "The step that wrote the row, such as `aml/profiles`.")

LEFT_OUT = Table(
    "left_out",
    "Everything that a step read but did not use, and why.",
    (
        STEP,
        text("snapshot", "The GO snapshot, for a step that has one.", nullable=True),
        text("kind", "What was left out: a gene, feature, term, annotation, well..."),
        text("item", "Its name, as typed."),
        text("reason", "Why."),
        count("n_rows", "How many rows of the input that concerns."),
    ),
    key=(),
)
