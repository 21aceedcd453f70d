"""The study as a whole: what it can see, how far to trust that, and what it was made from."""

from kcml_assets.answers import Answer

BY_SOURCE = "screen = 'all' DESC, screen, model"

CHECKS = Answer(
    "checks",
    "Failed checks",
    "A blocking failure keeps a step's new results from being published. Its last good ones, if any, are shown.",
    """
    SELECT blocking, step, snapshot, coalesce(detail, expectation) AS detail FROM check_results WHERE NOT passed
    GROUP BY ALL
    """,
    "blocking DESC, step, snapshot, detail",
)
SCREENS = Answer(
    "screens",
    "Screens",
    "",
    """
    SELECT screen, count(*) AS n_genes, count(*) FILTER (sealed) AS n_sealed FROM screen_genes
    WHERE screen <> 'all' GROUP BY ALL
    """,
    "screen",
)
SEEN = Answer(
    "seen",
    "What each screen can see",
    "AUROC is on sealed genes, and is 0.5 by chance. Terms are classifiable because they scored well, so the mean "
    "over them flatters: judge a screen by the mean over all terms.",
    """
    SELECT screen, model, snapshot, n_terms, n_classifiable, mean_auroc, mean_auroc_classifiable, mean_lift,
        n_new_predictions
    FROM screen_summary SEMI JOIN rankings USING (screen, snapshot, model)
    """,
    BY_SOURCE,
)
BASELINES = Answer(
    "baselines",
    "Models against the baselines",
    "Means over all trained terms, on the same sealed genes, with paired 95% intervals. A model is ahead where its "
    "interval lies right of the line. Annotation count uses no phenotype: it shows how much being well studied alone "
    "foretells.",
    """
    SELECT screen, model, rival, uses_phenotypes, auroc, rival_auroc, auroc_gain, auroc_gain_low, auroc_gain_high,
        lift_ratio, lift_ratio_low, lift_ratio_high
    FROM model_comparison SEMI JOIN rankings USING (screen, snapshot, model)
    """,
    f"{BY_SOURCE}, rival_auroc DESC, rival",
)
TEMPORAL = Answer(
    "temporal",
    "Temporal validation",
    "Classifiers trained on an earlier snapshot, graded on the annotations made since. Well-studied genes gain the "
    "most, so ranking by annotation count alone is the baseline. The stratified AUROC and the number expected allow "
    "for it.",
    """
    SELECT screen, model, trained_on, validated_on, mean_auroc, mean_auroc_classifiable, mean_annotation_count_auroc,
        mean_stratified_auroc, n_new, n_recovered, n_expected, p_value
    FROM temporal_summary QUALIFY validated_on = max(validated_on) OVER (PARTITION BY screen, model)
    """,
    f"trained_on, {BY_SOURCE}",
)
GO_CHANGES = Answer(
    "go_changes",
    "What changed with the last snapshot",
    "Gains and losses are pairs of a gene and one of the study's terms.",
    """
    SELECT earlier, snapshot, count(*) AS n_terms, count(*) FILTER (status = 'merged') AS n_merged,
        count(*) FILTER (status = 'retired') AS n_retired, sum(n_gained)::INTEGER AS annotations_gained,
        sum(n_lost)::INTEGER AS annotations_lost
    FROM snapshot_changes GROUP BY ALL ORDER BY snapshot DESC, earlier DESC LIMIT 1
    """,
)
LIST_CHANGES = Answer(
    "list_changes",
    "Classifiable terms, and their best candidates",
    "The last three columns follow the 20 best candidates that each term had in the snapshot before.",
    """
    WITH pairs AS (
        SELECT screen, model, max(r.snapshot) AS newest, max(t.snapshot) AS earlier
        FROM (SELECT DISTINCT screen, model, snapshot FROM rankings) AS r JOIN screen_summary AS t USING (screen, model)
        WHERE t.snapshot < r.snapshot GROUP BY ALL
    ),
    classified AS (
        SELECT screen, model, bool_or(snapshot = earlier) AS was, bool_or(snapshot = newest) AS remains
        FROM term_classifiers JOIN pairs USING (screen, model) WHERE classifiable GROUP BY screen, model, term_id
    ),
    best AS (
        SELECT screen, model, term_id, gene, earlier AS trained_on, bool_or(snapshot = newest) AS remains
        FROM predictions JOIN pairs USING (screen, model) WHERE rank <= 20 AND off_target IS NOT TRUE
        GROUP BY ALL HAVING bool_or(snapshot = earlier)
    )
    FROM (
        SELECT screen, model, count(*) FILTER (remains AND NOT was) AS terms_gained,
            count(*) FILTER (was AND NOT remains) AS terms_lost
        FROM classified GROUP BY ALL
    ) LEFT JOIN (
        SELECT screen, model, count(*) AS n_candidates, count(*) FILTER (remains) AS still_in_top_20,
            count(confirmed_in) AS since_confirmed
        FROM best LEFT JOIN confirmed_predictions USING (screen, model, trained_on, term_id, gene) GROUP BY ALL
    ) USING (screen, model)
    """,
    BY_SOURCE,
)
EXPERIMENTS = Answer(
    "experiments",
    "Variant experiments",
    "Gain, loss and change of function; NT is neutral, and NI not informative. Mock pairs are one allele split in "
    "two, so about 5% of them should test positive.",
    """
    SELECT experiment, n_variants, n_gof, n_lof, n_cof, n_nt, n_ni, percent_replicating, mock_false_positive_rate
    FROM vip_summary
    """,
    "experiment",
)
# Counts alone: an item, or the reason given for it, may name a patient.
LEFT_OUT = Answer(
    "left_out",
    "Left out of the inputs",
    "The table left_out in kcml.duckdb names each one, and says why.",
    "SELECT step, snapshot, kind, count(*) AS n_items FROM left_out GROUP BY ALL",
    "step, snapshot, kind",
)
# By name alone: the page is sent on, and its readers have no use for the sender's folders.
FILES = Answer(
    "files",
    "Data versions",
    "",
    """
    SELECT DISTINCT if(starts_with(key, 'snapshots/'), key, parse_filename(key)) AS file, value ->> '$' AS sha256
    FROM provenance, json_each(input_files)
    """,
    "file, sha256",
)
SETTINGS = Answer(
    "settings",
    "Settings",
    "As each step ran with them.",
    """
    SELECT DISTINCT step, value::VARCHAR AS settings FROM provenance, json_each(settings)
    WHERE key = step AND value::VARCHAR NOT IN ('null', '{}', '[]')
    """,
    "step, settings",
)

ANSWERS = (
    CHECKS,
    SCREENS,
    SEEN,
    BASELINES,
    TEMPORAL,
    GO_CHANGES,
    LIST_CHANGES,
    EXPERIMENTS,
    LEFT_OUT,
    FILES,
    SETTINGS,
)
