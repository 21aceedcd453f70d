"""Tables that weigh predictions against siRNA seeds, interaction networks and pathways."""

from kcml_assets.pipeline.table import Table, count, flag, number, share, text
from kcml_assets.tables.classifiers import TERM_KEY, TRAINED
from kcml_assets.tables.common import GENE, TERM_ID

LIBRARY = text("library", "The screen whose siRNA library it is.")
READ_AS = text("read_as", "The strand that the listed sequence was taken for: `guide`, `sense` or `target`.")
SEED = text("seed", "Positions 2 to 7 of the guide strand.", pattern="[ACGU]{6}")
NETWORK = text("network", "The network's name in kcml.yaml.")
COLLECTION = text("collection", "The name under `pathways` in kcml.yaml.")
PATHWAY = text("pathway", "The pathway's name in its file.")

SIRNA_SEEDS = Table(
    "sirna_seeds",
    "The seeds that target each gene. A library of unknown strand has both readings.",
    (LIBRARY, GENE, READ_AS, SEED),
    key=("library", "gene", "read_as", "seed"),
)
SEED_EFFECTS = Table(
    "seed_effects",
    "The seeds that are enriched among a term's calls. The calls of their genes are `off_target`.",
    (
        *TRAINED,
        TERM_ID,
        LIBRARY,
        READ_AS,
        SEED,
        count("n_genes", "The screened genes that the seed targets."),
        count("n_called", "Those of them that the term calls."),
        number("n_expected", "`n_called` by chance."),
        share("p_value", "Fisher's exact test, right tail."),
        share("q_value", "`p_value` after Benjamini-Hochberg across the term's seeds."),
    ),
    key=(*TERM_KEY, "library", "read_as", "seed"),
)
NETWORK_EDGES = Table(
    "network_edges",
    "Each network's interactions between two different genes, once each.",
    (NETWORK, text("gene_a", "The gene that sorts first."), text("gene_b", "Its partner.")),
    key=("network", "gene_a", "gene_b"),
)
NETWORK_ENRICHMENT = Table(
    "network_enrichment",
    "Whether each classifiable term's new predictions interact with its known genes.",
    (
        *TRAINED,
        NETWORK,
        TERM_ID,
        count("n_new", "Its predictions that are neither known nor off target."),
        count("n_neighbours", "Those of them that interact with a known gene."),
        number("n_expected", "`n_neighbours` for random genes of the same degrees."),
        share("hypergeometric_p", "The paper's test, for comparison only: any list of hubs passes it."),
        share("p_value", "The exact chance of as many neighbours among random genes of the same degrees."),
        share("q_value", "`p_value` after Benjamini-Hochberg across the terms."),
    ),
    key=(*TERM_KEY, "network"),
)
NETWORK_PRECISION = Table(
    "network_precision",
    "Precision and recall of each term's best calls, with and without first neighbours as hits.",
    (
        *TRAINED,
        NETWORK,
        TERM_ID,
        count("n_top", "How many of the best calls: 10, 30, 100, 300, 1,000 or all."),
        flag("all_calls", "Whether that is all of them."),
        share("precision", "The share of them that are known."),
        share("recall", "The share of the screened known genes that are among them."),
        share("neighbour_precision", "`precision` when partners of known genes count too."),
        share("neighbour_recall", "`recall` when partners of known genes count too."),
        share("chance_precision", "`neighbour_precision` of random screened genes."),
    ),
    key=(*TERM_KEY, "network", "n_top"),
)
PATHWAY_GENES = Table(
    "pathway_genes",
    "The genes of each pathway.",
    (COLLECTION, PATHWAY, GENE),
    key=("collection", "pathway", "gene"),
)
PATHWAY_ENRICHMENT = Table(
    "pathway_enrichment",
    "The pathways that are enriched among a term's predictions, at 5% FDR by either test.",
    (
        *TRAINED,
        COLLECTION,
        TERM_ID,
        PATHWAY,
        count("n_genes", "The pathway's screened genes; at least 5."),
        count("n_called", "Those of them that the term calls."),
        count("n_new", "Those of the called that are not known."),
        number("fold_enrichment", "`n_called` over its value by chance."),
        share("p_value", "Fisher's exact test, right tail, against the screened genes."),
        share("q_value", "`p_value` after Benjamini-Hochberg across the collection's pathways."),
        share(
            "new_p_value", "The same test without the term's known genes, which share pathways in any case."
        ),
        share("new_q_value", "`new_p_value` after Benjamini-Hochberg."),
    ),
    key=(*TERM_KEY, "collection", "pathway"),
)
