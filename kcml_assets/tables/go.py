"""Tables made from GO snapshots."""

from kcml_assets.pipeline.table import Table, count, share, text
from kcml_assets.tables.common import GENE, GENE_ID, SNAPSHOT, TERM_ID, TERM_NAME

ASPECT = text("aspect", "BP, MF or CC; NULL for a plain gene set.", nullable=True)
EARLIER = text("earlier", "The earlier snapshot that this one is compared with.")

ONTOLOGY_TERMS = Table(
    "ontology_terms",
    "Every live term in the snapshot's ontology.",
    (SNAPSHOT, TERM_ID, TERM_NAME, ASPECT),
    key=("snapshot", "term_id"),
)
ONTOLOGY_EDGES = Table(
    "ontology_edges",
    "The `is_a` and `part_of` edges that annotations are propagated along.",
    (SNAPSHOT, TERM_ID, text("parent_id", "A direct parent, in the same aspect.")),
    key=("snapshot", "term_id", "parent_id"),
)
RETIRED_TERMS = Table(
    "retired_terms",
    "Alternative and obsolete ids in the snapshot's ontology.",
    (SNAPSHOT, TERM_ID, text("replaced_by", "The live term that takes its annotations.", nullable=True)),
    key=("snapshot", "term_id"),
)
ANNOTATIONS = Table(
    "annotations",
    "Direct, positive annotations: one row a gene and term.",
    (SNAPSHOT, GENE, GENE_ID, TERM_ID),
    key=("snapshot", "gene", "term_id"),
)
GENE_MAPPING = Table(
    "gene_mapping",
    "What each identifier in the annotation file was mapped to, or why it was not.",
    (
        SNAPSHOT,
        text("identifier", "The accession in the file; or the symbol, if it has none."),
        text("symbol", "The symbol in the file."),
        text("gene", GENE.meaning, nullable=True),
        text("gene_id", GENE_ID.meaning, nullable=True),
        text("reason", "Why it has no gene.", nullable=True),
    ),
    key=("snapshot", "identifier", "symbol"),
)
TERMS = Table(
    "terms",
    "The terms to learn: propagated, within the size limits, and merged where they overlap.",
    (
        SNAPSHOT,
        TERM_ID,
        TERM_NAME,
        ASPECT,
        count("n_genes", "Its annotated genes, screened or not."),
        text("includes", "The names of the terms merged into it.", nullable=True),
    ),
    key=("snapshot", "term_id"),
)
TERM_GENES = Table(
    "term_genes",
    "The genes of each term to learn, through its descendants and the terms merged into it.",
    (SNAPSHOT, TERM_ID, GENE, GENE_ID),
    key=("snapshot", "term_id", "gene"),
)
TERM_MEMBERS = Table(
    "term_members",
    "The GO terms that each term to learn stands for: itself, and those merged into it.",
    (
        SNAPSHOT,
        TERM_ID,
        text("member_id", "The term itself, or one merged into it."),
        text("member_name", "The member's name."),
        count("n_genes", "The member's own genes."),
        share("jaccard", "The member's overlap with the term that it merged into."),
    ),
    key=("snapshot", "member_id"),
)
SNAPSHOT_CHANGES = Table(
    "snapshot_changes",
    "What became of each term of every earlier snapshot.",
    (
        SNAPSHOT,
        EARLIER,
        TERM_ID,
        TERM_NAME,
        text(
            "status", "`kept`; `merged` into another term by GO; or `retired`.", pattern="kept|merged|retired"
        ),
        text("replaced_by", "The term that it was merged into.", nullable=True),
        count("n_gained", "Genes newly annotated."),
        count("n_lost", "Genes no longer annotated."),
        count("n_restructured", "Genes that the later ontology alone would have brought in."),
    ),
    key=("snapshot", "earlier", "term_id"),
)
ANNOTATION_CHANGES = Table(
    "annotation_changes",
    "The genes behind `snapshot_changes`. Both snapshots are propagated through the later ontology.",
    (SNAPSHOT, EARLIER, TERM_ID, GENE, GENE_ID, text("change", "`gained`, `lost` or `restructured`.")),
    key=("snapshot", "earlier", "term_id", "gene_id", "change"),
)
