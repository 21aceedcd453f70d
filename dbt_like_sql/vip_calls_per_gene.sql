-- How many of each gene's variants have each call.
{{ config(key=['experiment', 'gene']) }}
SELECT
    experiment, gene,
    count(*) AS n_variants,
    count(*) FILTER (call IN ('GOF', 'LOF', 'COF')) AS n_impactful,
    count(*) FILTER (call = 'GOF') AS n_gof,
    count(*) FILTER (call = 'LOF') AS n_lof,
    count(*) FILTER (call = 'COF') AS n_cof,
    count(*) FILTER (call = 'NT') AS n_nt,
    count(*) FILTER (call = 'NI') AS n_ni,
    count(*) FILTER (published_call <> 'NT') AS n_published_impactful
FROM {{ ref('vip_calls') }}
GROUP BY ALL
ORDER BY experiment, n_variants DESC, gene
