"""Every table's declaration, a module an area."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from kcml_assets.pipeline.table import Table


@cache
def published_tables() -> dict[str, Table]:
    """By name. They all exist in every kcml.duckdb, if need be empty, so that any query runs."""
    modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
    declared = {item for module in modules for item in vars(module).values() if isinstance(item, Table)}
    tables = {table.name: table for table in sorted(declared, key=lambda table: table.name)}
    if len(tables) < len(declared):
        raise LookupError("two tables have one name")
    return {name: table for name, table in tables.items() if table.published}
