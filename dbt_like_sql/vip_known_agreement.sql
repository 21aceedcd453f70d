-- Agreement with the known alleles, for each kind apart: in one total, calling everything COF would score well.
{{ config(key=['experiment', 'known_call', 'method']) }}
WITH calls AS (
    UNPIVOT (SELECT experiment, known_call, call, published_call FROM {{ ref('vip_known_alleles') }})
    ON call, published_call INTO NAME method VALUE called
)
SELECT
    experiment, known_call, method,
    count(*) AS n_tested,
    count(*) FILTER (called <> 'NI' AND (called = 'NT') = (known_call = 'NT')) AS n_same_impact,
    count(*) FILTER (called = known_call) AS n_same_call,
    count(*) FILTER (called = 'COF') AS n_cof,
    count(*) FILTER (called || known_call IN ('GOFLOF', 'LOFGOF')) AS n_opposite,
    count(*) FILTER (called = 'NI') AS n_ni
FROM calls
GROUP BY ALL
ORDER BY experiment, known_call, method
