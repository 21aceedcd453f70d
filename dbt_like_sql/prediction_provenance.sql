-- Where each screen, snapshot and model's predictions came from: input files' hashes, settings, seed, code and run.
{{ config(materialized='view', key=['screen', 'snapshot', 'model']) }}
SELECT screen, snapshot, model, build, run_id, built_at, seed, code_version, settings, input_files
FROM {{ ref('provenance') }}
SEMI JOIN {{ ref('term_classifiers') }} USING (screen, snapshot, model)
WHERE list_contains(tables, 'predictions')
