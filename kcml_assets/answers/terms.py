"""How well a term is classified, by what, and what else speaks for its candidates."""

from kcml_assets.answers import Answer

OF_RANKING = "JOIN rankings USING (screen, snapshot, model, term_id)"

TERMS = Answer(
    "terms",
    "Terms",
    "",
    """
    SELECT term_id, term_name, aspect, n_genes, includes FROM terms
    WHERE snapshot = (SELECT max(snapshot) FROM terms) OR snapshot IN (SELECT snapshot FROM rankings)
    QUALIFY snapshot = max(snapshot) OVER (PARTITION BY term_id)
    """,
    "term_id",
)
RANKINGS = Answer(
    "rankings",
    "How well it is classified",
    "On sealed genes, which shaped no choice. AUROC is 0.5 by chance, and lift is 1. Only a classifiable term has "
    "candidates.",
    """
    SELECT ranking, term_id, term_name, screen, model, snapshot, classifiable, test_auroc,
        test_ap / prevalence AS lift, q_value, top_20_precision, n_top, prevalence, best_candidates
    FROM rankings LEFT JOIN (
        SELECT screen, snapshot, model, term_id,
            list_avg(list(expected_precision ORDER BY rank)[:20]) AS top_20_precision, least(count(*), 20) AS n_top,
            array_to_string(list(gene ORDER BY rank)[:3], ', ') AS best_candidates
        FROM term_candidates GROUP BY ALL
    ) USING (screen, snapshot, model, term_id)
    """,
    "ranking",
)
SKIPPED = Answer(
    "skipped",
    "Not trained",
    "",
    """
    SELECT DISTINCT term_id, screen, n_screened, reason FROM skipped_terms
    WHERE snapshot = (SELECT max(snapshot) FROM terms)
    """,
    "term_id, screen, reason",
)
CURVES = Answer(
    "curves",
    "ROC and precision-recall curves",
    "On sealed genes. The dotted lines are chance.",
    f"SELECT ranking, recall, fpr, precision FROM term_curves {OF_RANKING}",
    "ranking, recall",
)
SIGNATURE = Answer(
    "signature",
    "Feature signature",
    "The features that kcml's forward selection kept, in order; where kcml cannot classify the term, those that "
    "differ most in the joint model's calls. Effects are in standard deviations, against the other genes.",
    f"""
    WITH features AS (
        SELECT term_id, screen, model, position, feature, effect, known_effect, ks_statistic
        FROM term_features FULL JOIN classifier_features USING (screen, snapshot, model, term_id, feature, position)
        {OF_RANKING} WHERE classifiable
    )
    SELECT ranking, f.screen, f.model, position, feature, effect, known_effect, ks_statistic
    FROM rankings AS r JOIN features AS f USING (term_id)
    WHERE classifiable AND r.screen IN (f.screen, 'all')
    QUALIFY 1 = rank() OVER (PARTITION BY ranking ORDER BY f.model = 'kcml' DESC, f.screen = r.screen DESC)
    """,
    "ranking, position, screen",
)
FUSION = Answer(
    "fusion",
    "Which screens carry the signal",
    "Each screen's part of the fused score, on sealed genes.",
    f"""
    SELECT ranking, source AS screen, carries_signal, auroc_alone, f.q_value, auroc_gain
    FROM fusion_signal AS f {OF_RANKING}
    """,
    "ranking, auroc_alone DESC, screen",
)
LATER = Answer(
    "later",
    "Against later annotations",
    "How this screen and model, trained on an earlier snapshot, ranked the genes annotated since. Well-studied genes "
    "gain the most annotations, so compare with ranking by annotation count alone.",
    f"""
    SELECT ranking, trained_on, validated_on, n_new, n_recovered, t.q_value, auroc, annotation_count_auroc,
        stratified_auroc
    FROM (SELECT *, validated_on AS snapshot FROM temporal_validation WHERE n_new > 0) AS t {OF_RANKING}
    """,
    "ranking, trained_on",
)
NETWORKS = Answer(
    "networks",
    "Network evidence",
    "New predictions that interact with the term's known genes, against random genes with as many partners.",
    f"""
    SELECT ranking, network, n_new AS n_predictions, n_neighbours, n_expected, n.p_value, n.q_value
    FROM network_enrichment AS n {OF_RANKING}
    """,
    "ranking, network",
)
PATHWAYS = Answer(
    "pathways",
    "Pathways",
    "Up to five that are most enriched among the new predictions, at 5% FDR.",
    f"""
    SELECT ranking, collection, pathway, n_genes, n_new AS n_predictions, new_q_value
    FROM pathway_enrichment {OF_RANKING} WHERE new_q_value <= 0.05
    QUALIFY row_number() OVER (PARTITION BY ranking ORDER BY new_p_value, collection, pathway) <= 5
    """,
    "ranking, new_q_value, pathway",
)

ANSWERS = (TERMS, RANKINGS, SKIPPED, CURVES, SIGNATURE, FUSION, LATER, NETWORKS, PATHWAYS)
