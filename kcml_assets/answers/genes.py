"""What is predicted for a gene, and what is known of it."""

from kcml_assets.answers import Answer

CANDIDATES = Answer(
    "candidates",
    "Predictions",
    "Expected precision is the share of held-out genes ranked this high that belong to the term, with its 95% "
    "interval. It is not a success rate at the bench: where a term is well curated, fewer new genes will hold. "
    "Look-alikes are the annotated genes with the closest phenotypes, given for the best predictions.",
    """
    SELECT ranking, term_id, r.term_name, rank, gene, expected_precision, precision_low, precision_high,
        lookalikes, score, screen, model, snapshot
    FROM predictions
    JOIN rankings AS r USING (screen, snapshot, model, term_id)
    LEFT JOIN (
        SELECT ranking, gene, string_agg(lookalike, ', ' ORDER BY position) AS lookalikes
        FROM lookalikes JOIN rankings USING (screen, snapshot, model, term_id)
        GROUP BY ALL
    ) USING (ranking, gene)
    WHERE NOT known AND off_target IS NOT TRUE
    """,
)
OFF_TARGET = Answer(
    "off_target",
    "Left out as off target",
    "An siRNA seed explains these predictions, so they are not candidates, and their ranks are skipped.",
    """
    SELECT ranking, term_id, r.term_name, rank, gene, screen, model
    FROM predictions JOIN rankings AS r USING (screen, snapshot, model, term_id)
    WHERE off_target AND NOT known
    """,
    "rank, ranking",
)
CONFIRMED = Answer(
    "confirmed",
    "Since confirmed by GO",
    "Predicted from an earlier snapshot, and annotated in a later one. Far down a long list, that also happens by "
    "chance, so mind the rank.",
    """
    SELECT term_id, term_name, gene, trained_on, confirmed_in, rank, expected_precision, screen, model
    FROM confirmed_predictions
    QUALIFY 1 = row_number() OVER (
        PARTITION BY term_id, gene ORDER BY trained_on, screen = 'all' DESC, model = 'joint' DESC, screen
    )
    """,
    "rank, term_id, gene",
)
KNOWN = Answer(
    "known",
    "Already annotated",
    "Among this study's terms, in the newest snapshot.",
    """
    SELECT term_id, term_name, gene FROM term_genes JOIN terms USING (snapshot, term_id)
    WHERE snapshot = (SELECT max(snapshot) FROM terms)
    """,
    "term_id, gene",
)
SCREENED = Answer(
    "screened",
    "Screens",
    "",
    """
    SELECT gene, string_agg(screen, ', ' ORDER BY screen) AS screens FROM screen_genes WHERE screen <> 'all'
    GROUP BY ALL
    """,
    "gene",
)

ANSWERS = (OFF_TARGET, CONFIRMED, KNOWN, SCREENED)
