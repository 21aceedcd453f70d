-- Each gene's predicted functions in the newest snapshot, beside how well each term is classified.
{{ config(materialized='view') }}
SELECT gene, p.term_id, p.term_name, known, expected_precision, rank, score, test_auroc, screen, model, snapshot
FROM {{ ref('latest_predictions') }} AS p
JOIN {{ ref('term_classifiers') }} USING (screen, snapshot, model, term_id)
WHERE off_target IS NOT TRUE
