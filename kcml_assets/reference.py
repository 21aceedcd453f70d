"""Writes the kcml.yaml and table references from their declarations: `python -m kcml_assets.reference docs`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo

from kcml_assets.pipeline.table import Table
from kcml_assets.study import Study
from kcml_assets.study.base import Settings
from kcml_assets.tables import tables_by_area
from kcml_assets.warehouse.sql_models import sql_models

GENERATED = "Generated from the code by `make docs`."


def settings_page() -> str:
    intro = (
        "Every section is optional. Paths are absolute or relative to the study. A blank key has its default."
    )
    return "\n".join([f"# kcml.yaml\n\n{intro} {GENERATED}", *_section(Study, "")]) + "\n"


def _section(model: type[Settings], path: str) -> Iterator[str]:
    yield f"\n## {f'`{path}`' if path else 'Top level'}\n\n| Key | Default | Meaning |\n|---|---|---|"
    for name, field in model.model_fields.items():
        yield f"| `{name}` | {_default(field)} | {_cell(field.description or '')} |"
    for name, field in model.model_fields.items():
        if nested := _settings_in(field.annotation):
            named = ".<name>" if get_origin(field.annotation) is dict else ""
            yield from _section(nested, f"{path}.{name}{named}".lstrip("."))


def _settings_in(annotation: Any) -> type[Settings] | None:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        return annotation
    return next(filter(None, map(_settings_in, get_args(annotation))), None)


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    return "" if isinstance(value, Settings) or value in (None, (), {}) else f"`{json.dumps(value)}`"


def tables_page() -> str:
    intro = (
        "Every table is in every `kcml.duckdb`, empty where the study lacks its input. The key is in bold."
    )
    lines = [f"# Tables\n\n{intro} {GENERATED}\n\n## SQL models\n\n| Model | Holds | From |\n|---|---|---|"]
    lines += [f"| `{m.name}` | {_cell(m.description)} | {', '.join(m.refs)} |" for m in sql_models()]
    for about, tables in tables_by_area().items():
        lines.append(f"\n## {about.rstrip('.')}")
        lines += [line for table in tables if table.published for line in _table(table)]
    return "\n".join(lines) + "\n"


def _table(table: Table) -> Iterator[str]:
    yield f"\n### `{table.name}`\n\n{table.meaning}\n\n| Column | Type | Meaning |\n|---|---|---|"
    for column in table.columns:
        name = f"**{column.name}**" if column.name in table.key else column.name
        yield f"| {name} | {column.type.lower()} | {_cell(column.meaning)} |"


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


PAGES = {"settings.md": settings_page, "tables.md": tables_page}

if __name__ == "__main__":
    for name, page in PAGES.items():
        Path(sys.argv[1], name).write_text(page(), encoding="utf-8")
