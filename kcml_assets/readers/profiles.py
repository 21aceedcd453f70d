"""Tables of ready profiles: genes in rows, DepMap's genes in columns, GCT, or pycytominer's layout."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.genes import SYMBOL_AND_ENTREZ
from kcml_assets.left_out import each_left_out, left_out_rows
from kcml_assets.readers.files import extension
from kcml_assets.readers.tables import RawTable, read_table

GENE_COLUMNS = (
    "Metadata_Gene", "gene", "gene_symbol", "genesymbol", "symbol", "hgnc_symbol", "gene_name", "genes",
    "Metadata_Symbol", "Metadata_gene_name", "entrez_id", "gene_id", "geneid", "ensembl_gene_id",
)  # fmt: skip
# Numbers that describe a row and measure nothing.
METADATA = re.compile(
    r"metadata_.*|unnamed: \d+|(entrez|ncbi|hgnc|locus|ensembl|uniprot)(gene)?(id)?|gene(id)|.*_id|id|index|level_0"
    r"|(replicate|rep|plate|batch|well|barcode|row|col|column|site|chr|chromosome)(number|num|no|nr|id)?"
)


@dataclass(frozen=True)
class Profiles:
    values: pd.DataFrame  # a row for each of the file's, indexed by its gene as typed
    plates: np.ndarray | None = None  # each row's library plate
    left_out: pd.DataFrame = field(default_factory=pd.DataFrame)  # kind, item, reason, n_rows


def read_profiles(
    path: Path,
    gene: str | None = None,
    metadata: Sequence[str] = (),
    genes_in: str | None = None,
    plate: str = "Metadata_Plate",
    patterns: Sequence[str] = (),
) -> Profiles:
    """`genes_in` is "rows" or "columns"; by default, columns only where they are named like `A1BG (1)`."""
    table = read_table(path)
    if extension(path) == ".gct":
        # A GCT arrives transposed. Its genes are its rows, unless a field of the samples names them.
        across = genes_in != "columns" and gene is None
        gene = None if across else table.require(f"Metadata_{gene or 'id'}", gene or "id")
    elif genes_in is None:
        like_depmap = [name for name in table.columns if SYMBOL_AND_ENTREZ.fullmatch(name)]
        across = gene is None and 2 * len(like_depmap) >= len(table.columns)
    else:
        across = genes_in == "columns"
    key = table.columns[0] if across else gene_column(table, gene)
    named = {key, *(table.require(name) for name in metadata)}
    features = [c for c in table.columns if c not in named and not is_metadata(c) and table.is_numeric(c)]
    if table.columns[0] == "column 1" and "column 1" in features:
        features.remove("column 1")  # Row numbers, as pandas and R write them.
    if not features:
        raise InputError(
            f"{path}: no column of numbers besides {key!r}, so there is no feature to learn from."
        )
    if np.mean([bool(re.fullmatch(r"-?\d+[.,]\d+(e.\d+)?", name)) for name in features]) > 0.5:
        raise InputError(
            f"{path}: the first row holds values, such as {features[0]}. Add a header that names the columns."
        )
    values = pd.DataFrame(
        table.numbers(features), index=pd.Index(table.text(key)), columns=features, copy=False
    )
    used = {key, *features}
    unused = each_left_out(
        "column", (name for name in table.columns if name not in used), "metadata, or not numbers"
    )
    plates = table.text(found).to_numpy() if not across and (found := table.find(plate, "plate")) else None
    if across:
        if values.index.has_duplicates:
            repeated = values.index[values.index.duplicated()][0]
            raise InputError(f"{path}: more than one row is named {repeated!r}. Rename or delete one.")
        values = values.T
    try:
        values = values[matching(values.columns, patterns)]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return Profiles(values, plates, left_out_rows(unused))


def matching(features: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The features that fit any name or pattern, in any letter case; all of them if none is given."""
    chosen: set[str] = set()
    for pattern in patterns:
        fits = {
            name for name in features if name == pattern or fnmatchcase(name.casefold(), pattern.casefold())
        }
        if not fits:
            raise InputError(f"no feature matches {pattern!r}. Features include {', '.join(features[:6])}.")
        chosen |= fits
    return [name for name in features if name in chosen or not patterns]


def gene_column(table: RawTable, named: str | None) -> str:
    """The column that the study names; else one with a usual name; else the first."""
    return table.require(named) if named else table.find(*GENE_COLUMNS) or table.columns[0]


def is_metadata(column: str) -> bool:
    name = column.casefold()
    return bool(METADATA.fullmatch(name) or METADATA.fullmatch(re.sub(r"[\W_]", "", name)))
