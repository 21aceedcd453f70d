-- Predictions that a later snapshot has since annotated, with the first snapshot to do so.
{{ config(key=['screen', 'model', 'trained_on', 'term_id', 'gene']) }}
WITH gained AS (
    SELECT earlier, term_id, gene_id, min(snapshot) AS confirmed_in
    FROM {{ ref('annotation_changes') }}
    WHERE change = 'gained'
    GROUP BY ALL
),
-- A prediction keeps the symbol of its day, which the gene may have lost since.
symbols AS (
    SELECT gene, gene_id FROM {{ ref('gene_mapping') }}
    UNION
    SELECT gene, gene_id FROM {{ ref('screen_genes') }}
)
SELECT screen, model, p.snapshot AS trained_on, min(confirmed_in) AS confirmed_in, p.term_id, term_name, p.gene,
    rank, score, expected_precision
FROM gained
JOIN symbols USING (gene_id)
JOIN {{ ref('predictions') }} AS p ON p.snapshot = gained.earlier AND p.term_id = gained.term_id AND p.gene = symbols.gene
WHERE NOT known
GROUP BY ALL
ORDER BY screen, model, trained_on, p.term_id, rank
