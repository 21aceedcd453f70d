"""Every question that the page and the terminal answer, as one query each, a module a subject.

A query covers all genes, terms or variants. The terminal filters it in SQL, and the page in the browser.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb

from kcml_assets.errors import InputError
from kcml_assets.warehouse.connect import published

P_VALUE = re.compile(r"[pq]_value$|_[pq]$")

# A ranking is one screen and model's newest classifier of one term. Within a term they are numbered from the one
# to reach for first. Sealed AUROC has no say in that order, or the figure shown for the first would be flattered.
RANKINGS = """
CREATE TEMP TABLE rankings AS
SELECT row_number() OVER (
    ORDER BY term_id, classifiable DESC, screen = 'all' DESC, model = 'joint' DESC, train_recall DESC, screen
)::INTEGER AS ranking, *
FROM (FROM term_classifiers QUALIFY snapshot = max(snapshot) OVER (PARTITION BY screen, model))
"""


@dataclass(frozen=True)
class Answer:
    name: str
    title: str
    note: str
    """How to read it."""
    sql: str
    order: str = ""

    def rounded(self, db: duckdb.DuckDBPyConnection) -> str:
        """The query with its figures as they are shown: p-values to two digits, the rest to three decimals."""
        rows = db.sql(self.sql)
        columns = (
            f'{_rounded(name)} AS "{name}"' if kind.id in ("float", "double") else f'"{name}"'
            for name, kind in zip(rows.columns, rows.types, strict=True)
        )
        return f"SELECT {', '.join(columns)} FROM ({self.sql})"

    @property
    def order_by(self) -> str:
        return f"ORDER BY {self.order}" if self.order else ""


def _rounded(name: str) -> str:
    return f"printf('%.2g', {name})::DOUBLE" if P_VALUE.search(name) else f"round({name}::DOUBLE, 3)"


@contextmanager
def answering(folder: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A session on the published database, in which the answers' queries run."""
    with published(folder) as db:
        try:
            db.execute(RANKINGS)
            yield db
        except (duckdb.CatalogException, duckdb.BinderException) as error:
            lacking = str(error).splitlines()[0]
            raise InputError(f"{folder} needs publishing again, with `kcml run`. {lacking}") from None
