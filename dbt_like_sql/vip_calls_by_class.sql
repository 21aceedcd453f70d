-- Calls by the gene's class. Suppressors are expected to lose function, and oncogenes to gain or change it.
{{ config(key=['experiment', 'gene_class', 'method']) }}
WITH calls AS (
    UNPIVOT (SELECT experiment, variant, call, published_call FROM {{ ref('vip_calls') }})
    ON call, published_call INTO NAME method VALUE called
)
SELECT
    experiment, coalesce(gene_class, 'not listed') AS gene_class, method,
    count(*) AS n_variants,
    count(*) FILTER (called = 'GOF') AS n_gof,
    count(*) FILTER (called = 'LOF') AS n_lof,
    count(*) FILTER (called = 'COF') AS n_cof,
    count(*) FILTER (called = 'NT') AS n_nt,
    count(*) FILTER (called = 'NI') AS n_ni
FROM calls JOIN {{ ref('vip_gene_classes') }} USING (experiment, variant)
GROUP BY ALL
ORDER BY experiment, gene_class, method
