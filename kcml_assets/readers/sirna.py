"""siRNA libraries: a row an siRNA, or a row a pool with its sequences in one cell or in several columns."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.readers.profiles import GENE_COLUMNS
from kcml_assets.readers.tables import RawTable, read_table

# Identifiers first: a library is older than the screen, and its symbols have often changed since.
LIBRARY_GENE_COLUMNS = ("entrez_id", "gene_id", "geneid", "ensembl_gene_id")
SEQUENCE_COLUMN = re.compile(
    r"(?<![a-z])(seq(uence)?s?|guide|(anti)?sense)(?![a-z])(?!.?(id|name))", re.IGNORECASE
)
SEQUENCE = r"[ACGU]{19,30}"
# As vendors print them: 5'-GCAU...dTdT-3', or with [dT][dT].
ORNAMENTS = r"^5'?-?|-?3'?$|[\[(]?DT[\])]?"


def read_sirna_library(
    path: Path, gene: str | None = None, sequence: Sequence[str] = (), *, by_id: bool = False
) -> pd.DataFrame:
    """One row an siRNA: `identifier` as typed, and `sequence` as upper-case RNA, or "" for a blank cell.

    With `by_id`, a column of Entrez or Ensembl ids is preferred to one of symbols.
    """
    table = read_table(path)
    usual = (*LIBRARY_GENE_COLUMNS, *GENE_COLUMNS) if by_id else GENE_COLUMNS
    identifiers = table.text(table.require(gene) if gene else table.require(*usual, "gene_identifier"))
    parts = []
    for column in sequence or _sequence_columns(table):
        typed = (
            table.text(column).str.strip(";,| ").str.split(r"\s*[;,|]\s*|\s+(?=\S{19})", regex=True).explode()
        )
        rna = typed.astype("str").str.upper().str.replace(ORNAMENTS, "", regex=True).str.replace("T", "U")
        wrong = typed[(~rna.str.fullmatch(SEQUENCE) & (rna != "")).to_numpy()]
        if len(wrong):
            cause = (
                f"{wrong.iloc[0]!r} is not 19 to 30 letters of A, C, G and U or T. Correct or clear the cell."
            )
            raise table.fault(wrong.index[0], column, cause)
        parts.append(pd.DataFrame({"identifier": identifiers[rna.index].array, "sequence": rna.array}))
    return pd.concat(parts, ignore_index=True)


def _sequence_columns(table: RawTable) -> list[str]:
    found = [column for column in table.columns if SEQUENCE_COLUMN.search(column)]
    # "Sequence 1" to "Sequence 4" are one pool; "Sense" and "Antisense" are a choice.
    if len({re.sub(r"\d+", "", column) for column in found}) != 1:
        raise InputError(
            f"{table.path}: cannot tell which of the columns {found or table.columns[:12]} holds the siRNAs. "
            "Name it as `sirna: {library: ..., sequence: ...}`."
        )
    return found
