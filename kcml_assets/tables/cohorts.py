"""Tables of gene sets in patient cohorts."""

from kcml_assets.pipeline.table import Table, count, flag, number, share, text
from kcml_assets.tables.common import GENE

COHORT = text("cohort", "The cohort's name in kcml.yaml.")
GENE_SET = text("gene_set", "A set in `cohort_gene_sets`.")
PATIENT = text("patient", "The identifier in capitals; of a TCGA barcode, the first three fields.")
MARKER = text("marker", "The set's `signature` or its `metagene`.")
STRATUM = text("stratum", "`all`, or a level such as `stage = 3`.")
REASON = text("reason", "Why there is no result; NULL if there is one.", nullable=True)
N_PATIENTS = count("n_patients", "The patients in the test.", nullable=True)
N_EVENTS = count("n_events", "Their events.", nullable=True)
NAIVE_P = share(
    "naive_p",
    "The textbook p-value. Far too small for a metagene, which these patients chose.",
    nullable=True,
)
P_VALUE = share(
    "p_value", "For a metagene, from rerunning its search on permutations; else `naive_p`.", nullable=True
)
Q_VALUE = share(
    "q_value", "`p_value` after Benjamini-Hochberg across the cohort's tests in this table.", nullable=True
)

COHORT_PATIENTS = Table(
    "cohort_patients",
    "The patients with both expression and a clinical record. The others are in `left_out`.",
    (
        COHORT,
        PATIENT,
        text("sample", "The expression sample that is used, as typed."),
        number("time", "Follow-up, in the clinical file's unit.", nullable=True),
        flag("event", "True for an event, false for censoring.", nullable=True),
        text("subtype", "The molecular subtype.", nullable=True),
    ),
    key=("cohort", "patient"),
)
COHORT_GENE_SETS = Table(
    "cohort_gene_sets",
    "The gene sets that are tested, and where each came from.",
    (
        COHORT,
        text(
            "gene_set",
            "Its name in the file; a gene; `<term> predicted by <screen>/<model>`; or `<term> known`.",
        ),
        text("source", "`gene_sets`, `genes`, `predictions` or `annotations`."),
        *(
            text(name, "For a term's set.", nullable=True)
            for name in ("screen", "snapshot", "model", "term_id", "term_name")
        ),
        count("n_genes", "Its genes."),
        count("n_measured", "Those that the cohort measures. Only these are used."),
    ),
    key=("cohort", "gene_set"),
)
SIGNATURE_SCORES = Table(
    "signature_scores",
    "Each patient's score for each gene set.",
    (COHORT, GENE_SET, PATIENT, number("score", "The mean of the set's z-scored genes.")),
    key=("cohort", "gene_set", "patient"),
)
SIGNATURE_CORRELATIONS = Table(
    "signature_correlations",
    "Each gene set's score against each reference signature's.",
    (
        COHORT,
        GENE_SET,
        text("reference", "The reference signature."),
        count("n_shared", "Measured genes in both. They are left out of both scores."),
        number("rho", "Spearman's correlation.", nullable=True),
        share("p_value", "Two-sided.", nullable=True),
        Q_VALUE,
        REASON,
    ),
    key=("cohort", "gene_set", "reference"),
)
SUBTYPE_TESTS = Table(
    "subtype_tests",
    "How well each gene set parts the subtypes. The set `all genes` is the yardstick.",
    (
        COHORT,
        GENE_SET,
        N_PATIENTS,
        number(
            "silhouette",
            "The subtypes' mean silhouette on the set's first two principal components.",
            nullable=True,
        ),
        number("random_silhouette", "Its mean for random sets of as many genes.", nullable=True),
        count("n_random", "The random sets drawn; drawing stops once 20 do as well.", nullable=True),
        share("p_value", "The share of random sets that do as well.", nullable=True),
        Q_VALUE,
        text("highest_in", "The subtype with the highest mean signature score.", nullable=True),
        share("score_p", "Kruskal-Wallis test of the signature score across subtypes.", nullable=True),
        share("score_q", "`score_p` after Benjamini-Hochberg.", nullable=True),
        REASON,
    ),
    key=("cohort", "gene_set"),
)
SUBTYPE_COMPONENTS = Table(
    "subtype_components",
    "The patients with a subtype, on each gene set's principal components.",
    (COHORT, GENE_SET, PATIENT, number("pc1", "The first component."), number("pc2", "The second.")),
    key=("cohort", "gene_set", "patient"),
)
SURVIVAL_CURVES = Table(
    "survival_curves",
    "Kaplan-Meier curves by expression state, for each test in `logrank_tests`.",
    (
        COHORT,
        GENE_SET,
        MARKER,
        STRATUM,
        text("state", "`high` or `low`: a signature above its median, or a metagene that is on."),
        number("time", "The start, an event, or the last follow-up."),
        count("n_at_risk", "The patients still followed at that time."),
        share("survival", "The estimate from that time on."),
        share("ci_low", "The lower end of its 95% interval."),
        share("ci_high", "The upper end."),
    ),
    key=("cohort", "gene_set", "marker", "stratum", "state", "time"),
)
LOGRANK_TESTS = Table(
    "logrank_tests",
    "Survival by expression state, in all patients and within each stratum.",
    (
        COHORT,
        GENE_SET,
        MARKER,
        STRATUM,
        count("n_high", "Patients in the high state.", nullable=True),
        count("n_low", "Patients in the low state.", nullable=True),
        N_EVENTS,
        text("worse", "The state with more events than expected.", nullable=True),
        number("chi_square", "The log-rank statistic.", nullable=True),
        NAIVE_P,
        P_VALUE,
        Q_VALUE,
        REASON,
    ),
    key=("cohort", "gene_set", "marker", "stratum"),
)
COX_MODELS = Table(
    "cox_models",
    "Cox models, a row a variable. The set `covariates alone` is the clinical model without a marker.",
    (
        COHORT,
        GENE_SET,
        MARKER,
        text("adjusted_for", "`nothing`, the `covariates`, or cancer genes on the same `cytoband`."),
        text("variable", "The marker, whose row alone has a `q_value`; a covariate; or a cancer gene."),
        N_PATIENTS,
        N_EVENTS,
        number(
            "hazard_ratio",
            "For one SD of a signature or gene, or one unit of a covariate. A metagene's is inflated by its search.",
            nullable=True,
        ),
        number("ci_low", "The lower end of its 95% interval.", nullable=True),
        number("ci_high", "The upper end.", nullable=True),
        number("wald_z", "The coefficient over its standard error.", nullable=True),
        NAIVE_P,
        P_VALUE,
        Q_VALUE,
        share(
            "proportional_hazards_p",
            "Schoenfeld test. If small, the hazard ratio changes with time.",
            nullable=True,
        ),
        REASON,
    ),
    key=("cohort", "gene_set", "marker", "adjusted_for", "variable"),
)
METAGENE_TESTS = Table(
    "metagene_tests",
    "Each gene set's greedy metagene, tested by rerunning the whole search on permuted outcomes.",
    (
        COHORT,
        GENE_SET,
        count("n_genes", "The measured genes that were tried."),
        count("n_selected", "Those kept. If none, the p-values are the strongest gene's."),
        count("n_permutations", "The permutations behind `p_value`.", nullable=True),
        NAIVE_P,
        share("p_value", "The share of permuted cohorts whose search does as well.", nullable=True),
        Q_VALUE,
        text("reason", "Why there is no metagene; NULL if there is one.", nullable=True),
    ),
    key=("cohort", "gene_set"),
)
METAGENE_GENES = Table(
    "metagene_genes",
    "The genes of each metagene.",
    (COHORT, GENE_SET, GENE),
    key=("cohort", "gene_set", "gene"),
)
