"""The assets that publish: the SQL models, and kcml.duckdb itself."""

from collections.abc import Iterator, Sequence
from typing import Any

import dagster as dg
from dagster_duckdb import DuckDBResource

from kcml_assets.defs.assets import TABLE_CHECK_MEANING, asset_key, writing
from kcml_assets.defs.metadata import PREVIEW_ROWS, check_results, column_schema, preview
from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.sql import quoted
from kcml_assets.pipeline.step import Step
from kcml_assets.pipeline.table import TABLE_CHECK
from kcml_assets.study import Study
from kcml_assets.warehouse.sql_models import SqlModel

DATABASE = dg.AssetKey(["warehouse", "kcml_duckdb"])
TABLE_SIZES = """
SELECT name AS "table", sum(size)::BIGINT AS "rows"
FROM (SELECT unnest(loaded) AS name, (record -> 'rows' ->> name)::BIGINT AS size FROM internal.builds)
GROUP BY name ORDER BY name
"""


def warehouse_asset(study: Study, steps: Sequence[Step], models: Sequence[SqlModel]) -> dg.AssetsDefinition:
    keys = {model.name: dg.AssetKey(["sql", model.name]) for model in models}
    writers: dict[str, list[dg.AssetKey]] = {name: [key] for name, key in keys.items()}
    for step in steps:
        for table in step.tables:
            writers.setdefault(table.name, []).append(asset_key(step, table))
    specs = [
        dg.AssetSpec(
            keys[model.name],
            deps=[key for ref in model.refs for key in writers.get(ref, [])],
            description=f"{model.description}\n\n```sql\n{model.sql.strip()}\n```",
            group_name="sql",
            kinds={"sql", "duckdb"},
        )
        for model in models
    ]
    needed = {need for step in steps for need in step.needs}
    last = [asset_key(step, step.tables[0]) for step in steps if step not in needed]
    description = "The published database: every build that passed its checks, swapped in whole."
    specs.append(
        dg.AssetSpec(
            DATABASE,
            deps=[*keys.values(), *last],
            description=description,
            group_name="warehouse",
            kinds={"duckdb"},
        )
    )
    checks = [
        dg.AssetCheckSpec(TABLE_CHECK, asset=key, description=TABLE_CHECK_MEANING) for key in keys.values()
    ]

    @dg.multi_asset(name="publish", specs=specs, check_specs=checks, can_subset=True)
    def publish(context: dg.AssetExecutionContext, working: DuckDBResource) -> Iterator[Any]:
        from kcml_assets.warehouse import publish as file
        from kcml_assets.warehouse.load import load
        from kcml_assets.warehouse.run_models import run_models

        with writing(study, context.log):
            plan = Plan(study, steps)
            file.check_format(study)
            file.restore_working_database(study)
            # DuckDBResource leaves its connection open after an error; `db` as a context closes it.
            with working.get_connection() as db, db:
                builds = load(db, plan)
                results = run_models(db, models, context.run.run_id)
                good = [name for name, checks in results.items() if all(check.passed for check in checks)]
                metadata = {keys[name]: _model_metadata(db, name) for name in good}
                sizes = db.sql(TABLE_SIZES).to_arrow_table().to_pylist()
                db.execute("CHECKPOINT")
            faults = [check.detail for checks in results.values() for check in checks if not check.passed]
            file.publish_exports(plan, builds)
            file.swap_in(study, "" if faults else file.state_of(plan, models))
        metadata[DATABASE] = {
            "path": dg.MetadataValue.path(study.database),
            "bytes": study.database.stat().st_size,
            **preview(sizes),
        }
        for key, entries in metadata.items():
            if key in context.selected_asset_keys:
                yield dg.MaterializeResult(asset_key=key, metadata=entries)
        yield from check_results(context, keys, [check for checks in results.values() for check in checks])
        if faults:
            raise dg.Failure("\n".join(faults))

    return publish


def _model_metadata(db: Any, name: str) -> dict[str, Any]:
    from kcml_assets.warehouse.run_models import model_columns

    rows = db.table(quoted(name))
    return {
        "dagster/column_schema": column_schema(model_columns(db, name)),
        "dagster/row_count": rows.count("*").fetchall()[0][0],
        **preview(rows.limit(PREVIEW_ROWS).to_arrow_table().to_pylist()),
    }
