"""SQL models: one SELECT a file, naming its inputs with {{ ref('name') }}."""

import re
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from jinja2 import StrictUndefined, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from kcml_assets.errors import InputError
from kcml_assets.pipeline.sql import quoted
from kcml_assets.readers.files import read_text
from kcml_assets.tables import published_tables

FOLDER = "dbt_like_sql"
PACKAGE = Path(__file__).resolve().parents[1]
# Inside the package in a wheel, and beside it in a checkout.
SHIPPED = PACKAGE / FOLDER if (PACKAGE / FOLDER).is_dir() else PACKAGE.parent / FOLDER


@dataclass(frozen=True)
class SqlModel:
    name: str
    path: Path
    description: str
    sql: str
    refs: tuple[str, ...]
    materialized: str
    key: tuple[str, ...]


def sql_models(study_folder: Path | None = None) -> list[SqlModel]:
    """The shipped models and the study's own, each after those that it refers to. The study's win a name."""
    folders = [SHIPPED, *([study_folder / FOLDER] if study_folder else [])]
    files = {path.stem.lower(): path for folder in folders for path in sorted(folder.glob("[!.]*.sql"))}
    models = {name: _read(name, path) for name, path in files.items()}
    for model in models.values():
        if unknown := set(model.refs) - models.keys() - published_tables().keys():
            raise InputError(f"{model.path}: ref({min(unknown)!r}) is neither a table nor a model.")
    try:
        order = list(TopologicalSorter({name: model.refs for name, model in models.items()}).static_order())
    except CycleError as error:
        raise InputError(
            f"SQL models refer to each other in a circle: {' -> '.join(error.args[1])}."
        ) from None
    return [models[name] for name in order if name in models]


def _read(name: str, path: Path) -> SqlModel:
    if not re.fullmatch(r"[a-z_][a-z0-9_]*", name) or name in published_tables():
        raise InputError(
            f"{path}: rename it. A model's name is letters, digits and underscores, and not a table's."
        )
    refs: list[str] = []
    options: dict[str, Any] = {}

    def ref(table: str) -> str:
        refs.append(table.lower())
        return quoted(table)

    def config(materialized: str = "table", key: tuple[str, ...] = ()) -> str:
        if materialized not in ("table", "view"):
            raise TemplateError("materialized is 'table' or 'view'")
        options.update(materialized=materialized, key=(key,) if isinstance(key, str) else tuple(key))
        return ""

    config()
    text = read_text(path)
    try:
        sql = SandboxedEnvironment(undefined=StrictUndefined).from_string(text).render(ref=ref, config=config)
    except (TemplateError, TypeError) as error:
        raise InputError(f"{path}: {error}.") from None
    comment = re.match(r"(\s*--.*)*", text)
    description = " ".join(comment[0].replace("--", " ").split()) if comment else ""
    return SqlModel(
        name, path, description or f"The SQL model {path.name}.", sql, tuple(dict.fromkeys(refs)), **options
    )
