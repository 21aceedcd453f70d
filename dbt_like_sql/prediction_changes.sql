-- Predictions that appeared or went away between each snapshot and the one before it.
{{ config(materialized='view') }}
WITH pairs AS (
    SELECT screen, model, snapshot, lag(snapshot) OVER (PARTITION BY screen, model ORDER BY snapshot) AS earlier
    FROM (SELECT DISTINCT screen, model, snapshot FROM {{ ref('term_classifiers') }})
    QUALIFY earlier IS NOT NULL
),
now AS (
    SELECT screen, model, earlier, snapshot, term_id, term_name, gene, rank, known
    FROM pairs JOIN {{ ref('predictions') }} USING (screen, model, snapshot)
),
before AS (
    SELECT p.screen, p.model, earlier, pairs.snapshot, term_id, term_name, gene, rank, known
    FROM pairs JOIN {{ ref('predictions') }} AS p
        ON p.screen = pairs.screen AND p.model = pairs.model AND p.snapshot = pairs.earlier
)
SELECT now.*, 'appeared' AS change FROM now ANTI JOIN before USING (screen, model, snapshot, term_id, gene)
UNION ALL
SELECT before.*, 'went away' FROM before ANTI JOIN now USING (screen, model, snapshot, term_id, gene)
