"""Every name by which a gene, term, variant or cohort's gene set can be looked up."""

from kcml_assets.answers import Answer
from kcml_assets.answers.terms import TERMS

# For each kind: the item, how it is shown, and one of its names.
NAMES_OF = {
    "gene": """
        WITH genes AS (
            SELECT gene, gene_id FROM screen_genes
            UNION SELECT gene, gene_id FROM gene_mapping WHERE gene IS NOT NULL
            UNION SELECT gene, gene FROM vip_calls
            UNION SELECT gene, gene FROM vip_unpaired
        )
        SELECT gene AS item, gene AS label, unnest([gene, gene_id]) AS name FROM genes
        UNION SELECT gene, gene, symbol FROM gene_mapping WHERE gene IS NOT NULL AND symbol <> ''
    """,
    "term": f"""
        SELECT DISTINCT term_id AS item, term_name AS label,
            unnest([term_id, term_name, member_id, member_name]) AS name
        FROM ({TERMS.sql}) LEFT JOIN (
            FROM term_members WHERE snapshot = (SELECT max(snapshot) FROM terms)
        ) USING (term_id)
    """,
    "variant": """
        SELECT variant AS item, variant AS label, variant AS name
        FROM (SELECT variant FROM vip_calls UNION SELECT variant FROM vip_unpaired)
    """,
    "set": "SELECT DISTINCT gene_set AS item, gene_set AS label, gene_set AS name FROM cohort_gene_sets",
}
NAMES = Answer(
    "names",
    "Names",
    "",
    " UNION ALL ".join(
        f"SELECT '{kind}' AS kind, * FROM ({sql}) WHERE name <> ''" for kind, sql in NAMES_OF.items()
    ),
    "kind, item, name",
)

ANSWERS = (NAMES,)
