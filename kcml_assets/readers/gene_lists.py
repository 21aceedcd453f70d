"""Named sets of genes from a GMT file or a table, and plain lists of genes."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from kcml_assets.readers.files import extension
from kcml_assets.readers.gene_sets import read_gmt
from kcml_assets.readers.profiles import GENE_COLUMNS, gene_column
from kcml_assets.readers.tables import read_table

SET_COLUMNS = ("gene_set", "signature", "pathway", "set", "gs_name", "term")


def read_gene_sets(path: Path) -> pd.DataFrame:
    """Rows of `gene_set` and `identifier`, from a GMT file or from a table of sets and genes."""
    if extension(path) == ".gmt":
        return read_gmt(path)[["gene_set", "identifier"]]
    table = read_table(path)
    names = table.require(*SET_COLUMNS)
    sets = pd.DataFrame(
        {"gene_set": table.text(names), "identifier": table.text(table.require(*GENE_COLUMNS))}
    )
    if (blank := (sets["gene_set"] == "").to_numpy()).any():
        raise table.fault(blank.argmax(), names, "the set has no name. Fill it in on every row.")
    return sets


def read_gene_list(path: Path) -> Sequence[str]:
    """A table's column of genes, or a bare list of one gene a line."""
    table = read_table(path)
    if len(table.columns) == 1 and not table.find(*GENE_COLUMNS):
        table = read_table(path, header=False)
    return table.text(gene_column(table, None)).unique().tolist()
