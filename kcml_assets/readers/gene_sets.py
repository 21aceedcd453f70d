"""GMT files: a set a line, as its name, a description and its genes, separated by tabs."""

from pathlib import Path

import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.readers.files import read_text


def read_gmt(path: Path) -> pd.DataFrame:
    """One row a set and gene: `gene_set`, `description`, and `identifier` as typed."""
    rows = []
    for number, line in enumerate(read_text(path).split("\n"), start=1):
        if not line.strip() or line.startswith("#"):
            continue
        fields = [field.strip().strip('"') for field in line.split("\t")]
        if len(fields) < 2:
            raise InputError(
                f"{path}, line {number}: a GMT line is a name, a description and genes, between tabs."
            )
        rows += [(fields[0], fields[1], gene) for gene in fields[2:] if gene]
    if not rows:
        raise InputError(f"{path}: no set holds a gene.")
    return pd.DataFrame(rows, columns=["gene_set", "description", "identifier"]).drop_duplicates(
        ignore_index=True
    )
