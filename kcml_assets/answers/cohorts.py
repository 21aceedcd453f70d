"""Whether a gene set matters in patients."""

from kcml_assets.answers import Answer

EVIDENCE = Answer(
    "patients",
    "Cohort evidence",
    "Each gene set's mean expression against survival and subtype, and its metagene against permuted outcomes. The "
    "hazard ratio is for one standard deviation, adjusted for the covariates if there are any.",
    """
    SELECT term_id, cohort, gene_set, n_measured, logrank_q, hazard_ratio, ci_low, ci_high, cox_q, subtype_q,
        highest_in, metagene_q
    FROM cohort_gene_sets
    LEFT JOIN (
        SELECT cohort, gene_set, q_value AS logrank_q FROM logrank_tests WHERE marker = 'signature' AND stratum = 'all'
    ) USING (cohort, gene_set)
    LEFT JOIN (
        SELECT cohort, gene_set, hazard_ratio, ci_low, ci_high, q_value AS cox_q FROM cox_models
        WHERE marker = 'signature' AND variable = marker AND adjusted_for IN ('nothing', 'covariates')
        QUALIFY adjusted_for = min(adjusted_for) OVER (PARTITION BY cohort)
    ) USING (cohort, gene_set)
    LEFT JOIN (SELECT cohort, gene_set, q_value AS subtype_q, highest_in FROM subtype_tests) USING (cohort, gene_set)
    LEFT JOIN (SELECT cohort, gene_set, q_value AS metagene_q FROM metagene_tests) USING (cohort, gene_set)
    """,
    "cohort, logrank_q, gene_set",
)
# Not the metagene's curves: these patients chose it, so they part even on noise.
SURVIVAL = Answer(
    "survival",
    "Survival",
    "Kaplan-Meier curves with 95% intervals, for patients above and below the median of the set's mean expression.",
    """
    SELECT cohort, gene_set, state, "time" AS follow_up, survival, ci_low, ci_high FROM survival_curves
    WHERE marker = 'signature' AND stratum = 'all'
    """,
    "cohort, gene_set, state, follow_up, survival DESC",
)
CORRELATIONS = Answer(
    "correlations",
    "Against reference signatures",
    "Spearman's correlation over patients, without the genes that the two sets share.",
    """
    SELECT cohort, gene_set, reference AS signature, n_shared, rho, q_value FROM signature_correlations
    WHERE rho IS NOT NULL
    """,
    "gene_set, cohort, abs(rho) DESC, signature",
)

ANSWERS = (EVIDENCE, SURVIVAL, CORRELATIONS)
