"""Running SQL models in the working database. One that fails keeps its last good version."""

from collections.abc import Sequence

import duckdb

from kcml_assets.pipeline.audit import judge, table_findings
from kcml_assets.pipeline.sql import literal, quoted
from kcml_assets.pipeline.store import CheckResult
from kcml_assets.pipeline.table import TABLE_CHECK, Column, Table
from kcml_assets.warehouse.load import check_rows, insert_rows
from kcml_assets.warehouse.sql_models import SqlModel


def run_models(
    db: duckdb.DuckDBPyConnection, models: Sequence[SqlModel], run_id: str
) -> dict[str, list[CheckResult]]:
    """Each model's check results, which also go to `check_results`."""
    names = [model.name for model in models]
    db.begin()
    for (name,) in db.execute("DELETE FROM internal.sql_models RETURNING name").fetchall():
        if name not in names:
            _drop(db, name)
    db.execute("INSERT INTO internal.sql_models SELECT unnest(?)", [names])
    db.commit()
    results = {model.name: _run(db, model) for model in models}
    rows = [row for name, checks in results.items() for row in check_rows(checks, f"sql/{name}", "", run_id)]
    insert_rows(db, "check_results", rows)
    return results


def _run(db: duckdb.DuckDBPyConnection, model: SqlModel) -> list[CheckResult]:
    name = quoted(model.name)
    db.begin()
    try:
        statements = db.extract_statements(model.sql)
        if [statement.type for statement in statements] != [duckdb.StatementType.SELECT]:
            raise duckdb.ParserException("a model is one SELECT")
        _drop(db, model.name)
        db.execute(f"CREATE {model.materialized} {name} AS {statements[0].query}")
        db.execute(f"COMMENT ON {model.materialized} {name} IS {literal(model.description)}")
        columns = model_columns(db, model.name)
        if absent := set(model.key) - {column.name for column in columns}:
            raise duckdb.BinderException(f"its key {min(absent)!r} is not one of its columns")
        checks = judge(
            table_findings(db, name, Table(model.name, model.description, columns, model.key), columns)
        )
    except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
        checks = [
            CheckResult(
                model.name, TABLE_CHECK, "the model runs", False, True, None, f"{model.path}: {error}"
            )
        ]
    if all(check.passed for check in checks):
        db.commit()
    else:
        db.rollback()
    return checks


def model_columns(db: duckdb.DuckDBPyConnection, name: str) -> tuple[Column, ...]:
    described = db.sql(f"DESCRIBE {quoted(name)}").fetchall()
    return tuple(Column(column, kind, "", nullable=True) for column, kind, *_ in described)


def _drop(db: duckdb.DuckDBPyConnection, name: str) -> None:
    query = "SELECT table_type FROM information_schema.tables WHERE table_schema = 'main' AND table_name = ?"
    for (kind,) in db.execute(query, [name]).fetchall():
        db.execute(f"DROP {'VIEW' if kind == 'VIEW' else 'TABLE'} {quoted(name)}")
