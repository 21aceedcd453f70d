-- What each screen can see. The mean over classifiable terms flatters, so it stands beside the mean over all.
{{ config(key=['screen', 'snapshot', 'model']) }}
WITH trained AS (
    SELECT
        screen, snapshot, model,
        count(*) AS n_terms,
        count(*) FILTER (classifiable) AS n_classifiable,
        round(avg(test_auroc), 4) AS mean_auroc,
        round(avg(test_auroc) FILTER (classifiable), 4) AS mean_auroc_classifiable,
        round(avg(test_ap / prevalence), 4) AS mean_lift
    FROM {{ ref('term_classifiers') }}
    GROUP BY ALL
),
predicted AS (
    SELECT screen, snapshot, model, count(*) FILTER (NOT known AND off_target IS NOT TRUE) AS n
    FROM {{ ref('predictions') }}
    GROUP BY ALL
)
SELECT trained.*, coalesce(predicted.n, 0) AS n_new_predictions
FROM trained LEFT JOIN predicted USING (screen, snapshot, model)
ORDER BY screen, snapshot, model
