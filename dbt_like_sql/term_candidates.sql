-- Each classifiable term's 50 best new candidates in the newest snapshot, without those that an siRNA seed explains.
{{ config(key=['screen', 'model', 'term_id', 'gene']) }}
SELECT screen, model, snapshot, term_id, term_name, rank, gene, score, expected_precision
FROM {{ ref('latest_predictions') }}
WHERE NOT known AND off_target IS NOT TRUE
QUALIFY row_number() OVER (PARTITION BY screen, model, term_id ORDER BY rank) <= 50
ORDER BY screen, model, term_id, rank
