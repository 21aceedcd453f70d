"""Great Expectations suites made from table declarations.

DuckDB counts the faults over every row, and the suite judges the counts. Great Expectations alone would need
20 million scores in a pandas frame, and its range expectations pass NaN and infinity.
"""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb
import pandas as pd

from kcml_assets.pipeline.sql import literal, quoted
from kcml_assets.pipeline.step import Check, Measure
from kcml_assets.pipeline.store import CheckResult
from kcml_assets.pipeline.table import TABLE_CHECK, Column, Table


@dataclass(frozen=True)
class Finding:
    """A measured figure, and the bounds that it should lie within."""

    check: Check
    expectation: str
    measure: Measure


def table_findings(
    db: duckdb.DuckDBPyConnection, source: str, table: Table, columns: Sequence[Column]
) -> list[Finding]:
    """Counts of the rows in `source` that break the declaration. `columns` are those that `source` holds."""
    rules = [rule for column in columns for rule in _rules(column)]
    counts = "".join(f", count(*) FILTER ({broken})" for _, broken in rules)
    _, *faults = db.sql(f"SELECT count(*) {counts} FROM {source}").fetchall()[0]
    observed = {name: rows for (name, _), rows in zip(rules, faults, strict=True)}
    if table.key:
        key = [quoted(column.name) for column in columns if column.name in table.key]
        observed[f"({', '.join(table.key)}) is unique"] = _repeats(db, source, ", ".join(key) or "0")
    check = Check(TABLE_CHECK, table, "", at_most=0, blocking=True)
    return [
        Finding(check, name, Measure(rows, f"{rows} rows of {table.name} break the rule that {name}"))
        for name, rows in observed.items()
    ]


def measured_findings(checks: Sequence[Check], measures: Mapping[Check, Measure]) -> list[Finding]:
    return [Finding(check, check.meaning, measures.get(check, Measure(None))) for check in checks]


def judge(findings: Sequence[Finding]) -> list[CheckResult]:
    """Run the findings as one suite. A figure of None passes, as its check does not apply; NaN fails."""
    failed = _out_of_bounds(findings)
    results = []
    for row, finding in enumerate(findings):
        check, measure, ok = finding.check, finding.measure, row not in failed
        observed = None if measure.value is None or pd.isna(measure.value) else float(measure.value)
        detail = measure.detail or f"{check.meaning} (measured: {observed})"
        # A check that does not apply may say why not.
        shown = measure.detail if measure.value is None else "" if ok else detail
        results.append(
            CheckResult(
                check.table.name, check.name, finding.expectation, ok, check.blocking, observed, shown
            )
        )
    return results


def _rules(column: Column) -> Iterator[tuple[str, str]]:
    """Each rule in words, and the SQL that is true of a row that breaks it."""
    name = quoted(column.name)
    if not column.nullable:
        yield f"{column.name} is not null", f"{name} IS NULL"
    if column.type in ("DOUBLE", "FLOAT"):
        yield f"{column.name} is finite", f"NOT isfinite({name})"
    low, high = column.between or (None, None)
    if low is not None:
        yield f"{column.name} is at least {low}", f"{name} < {low}"
    if high is not None:
        yield f"{column.name} is at most {high}", f"{name} > {high}"
    if column.pattern:
        yield (
            f"{column.name} matches {column.pattern}",
            f"NOT regexp_full_match({name}, {literal(column.pattern)})",
        )


def _repeats(db: duckdb.DuckDBPyConnection, source: str, key: str) -> int:
    # Sorting hashes is ten times quicker than grouping keys; only a repeat among them needs the exact count.
    hashes = db.sql(f"SELECT hash({key}) AS hashed FROM {source}").fetchnumpy()["hashed"]
    hashes.sort()
    if not (hashes[1:] == hashes[:-1]).any():
        return 0
    return int(db.sql(f"SELECT count(*) - count(DISTINCT row({key})) FROM {source}").fetchall()[0][0])


def _out_of_bounds(findings: Sequence[Finding]) -> set[int]:
    """The findings that fail. Those with the same bounds share an expectation, as each costs milliseconds."""
    gx, batches = _great_expectations()
    figures: dict[tuple[float | None, float | None], dict[int, float]] = {}
    for row, finding in enumerate(findings):
        if finding.measure.value is not None:
            figures.setdefault((finding.check.at_least, finding.check.at_most), {})[row] = (
                finding.measure.value
            )
    if not figures:
        return set()
    expectations = [
        gx.expectations.ExpectColumnValuesToBeBetween(column=str(column), min_value=low, max_value=high)
        for column, (low, high) in enumerate(figures)
    ]
    frame = pd.DataFrame({str(column): rows for column, rows in enumerate(figures.values())}, dtype=float)
    outcome = batches.get_batch({"dataframe": frame}).validate(
        gx.ExpectationSuite("audit", expectations), result_format="COMPLETE"
    )
    failed = {row for result in outcome.results for row in result.result["unexpected_index_list"]}
    return failed | {row for rows in figures.values() for row, value in rows.items() if pd.isna(value)}


@cache
def _great_expectations() -> tuple[Any, Any]:
    with warnings.catch_warnings(action="ignore"):
        import great_expectations as gx
        from great_expectations.data_context.types import base

    config = base.DataContextConfig(
        store_backend_defaults=base.InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=base.ProgressBarsConfig(globally=False),
    )
    source = gx.get_context(project_config=config, mode="ephemeral").data_sources.add_pandas("kcml")
    return gx, source.add_dataframe_asset("figures").add_batch_definition_whole_dataframe("whole")
