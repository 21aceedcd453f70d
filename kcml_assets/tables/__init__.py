"""Every table's declaration, a module an area."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from kcml_assets.pipeline.table import Table


@cache
def tables_by_area() -> dict[str, list[Table]]:
    """Each module's tables, under the first line of its docstring. An imported table counts only once."""
    areas: dict[str, list[Table]] = {}
    seen: dict[str, Table] = {}
    for found in iter_modules(__path__):
        module = import_module(f"{__name__}.{found.name}")
        for table in vars(module).values():
            if isinstance(table, Table) and table.name not in seen:
                areas.setdefault(str(module.__doc__).splitlines()[0], []).append(table)
            if isinstance(table, Table) and seen.setdefault(table.name, table) != table:
                raise LookupError(f"two tables are named {table.name}")
    return areas


@cache
def published_tables() -> dict[str, Table]:
    """By name. They all exist in every kcml.duckdb, if need be empty, so that any query runs."""
    return {table.name: table for tables in tables_by_area().values() for table in tables if table.published}
