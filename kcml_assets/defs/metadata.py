"""What the Dagster UI shows of a table: its columns, size, first rows, plot and check results."""

from base64 import b64encode
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import dagster as dg

from kcml_assets.pipeline.store import CheckResult
from kcml_assets.pipeline.table import Column

PREVIEW_ROWS = 8


def column_schema(columns: Sequence[Column]) -> dg.TableSchema:
    return dg.TableSchema(
        [dg.TableColumn(column.name, column.type, column.meaning or None) for column in columns]
    )


def preview(rows: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """As a table, not Markdown, so that users' text stays text."""

    def cell(value: Any) -> Any:
        if isinstance(value, float):
            return float(f"{value:.4g}")
        return value if isinstance(value, int | None) else str(value)[:200]

    records = [dg.TableRecord({name: cell(value) for name, value in row.items()}) for row in rows]
    schema = dg.TableSchema([dg.TableColumn(name) for name in rows[0]]) if rows else None
    return {"preview": dg.MetadataValue.table(records, schema)} if rows else {}


def materialization_metadata(parquet: Path, rows: int) -> dict[str, Any]:
    import pyarrow.parquet as pq

    first = next(pq.ParquetFile(parquet).iter_batches(PREVIEW_ROWS)).to_pylist() if rows else []
    metadata = {"dagster/row_count": rows, **preview(first)}
    if (plot := parquet.with_suffix(".png")).exists():
        image = b64encode(plot.read_bytes()).decode()
        metadata["plot"] = dg.MetadataValue.md(f"![plot](data:image/png;base64,{image})")
    return metadata


def check_results(
    context: dg.AssetExecutionContext, keys: Mapping[str, dg.AssetKey], results: Sequence[CheckResult]
) -> Iterator[dg.AssetCheckResult]:
    """One result for each selected asset check, out of its expectations' results."""
    found = {
        (keys[table], name): list(group)
        for (table, name), group in groupby(results, lambda result: (result.table, result.check))
    }
    for (key, name), group in found.items():
        if dg.AssetCheckKey(key, name) in context.selected_asset_check_keys:
            failed = [result.detail for result in group if not result.passed]
            yield dg.AssetCheckResult(
                asset_key=key,
                check_name=name,
                passed=not failed,
                severity=dg.AssetCheckSeverity.ERROR if group[0].blocking else dg.AssetCheckSeverity.WARN,
                description=" ".join(failed) or None,
                metadata={result.expectation: result.observed for result in group},
            )
