-- Predictions for the newest snapshot that each screen and model has been trained on.
{{ config(materialized='view', key=['screen', 'model', 'term_id', 'gene']) }}
SELECT predictions.*
FROM {{ ref('predictions') }} AS predictions
SEMI JOIN (
    SELECT screen, model, max(snapshot) AS snapshot FROM {{ ref('term_classifiers') }} GROUP BY ALL
) USING (screen, model, snapshot)
