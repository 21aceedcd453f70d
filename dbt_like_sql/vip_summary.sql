-- Each experiment's calls, beside the checks that say how far to trust them.
{{ config(key=['experiment']) }}
WITH calls AS (
    SELECT experiment, sum(COLUMNS('^n_.*'))::INTEGER AS '\0' FROM {{ ref('vip_calls_per_gene') }} GROUP BY experiment
),
alleles AS (
    SELECT experiment, round(100 * avg(replicates::INTEGER), 1) AS percent_replicating
    FROM {{ ref('vip_alleles') }}
    GROUP BY ALL
),
mock AS (
    SELECT
        experiment,
        round(weighted_avg(false_positive_rate, n_pairs), 4) AS mock_false_positive_rate,
        round(weighted_avg(published_false_positive_rate, n_pairs), 4) AS published_mock_false_positive_rate
    FROM {{ ref('vip_mock_alleles') }}
    GROUP BY ALL
)
SELECT * FROM calls LEFT JOIN alleles USING (experiment) LEFT JOIN mock USING (experiment)
ORDER BY experiment
