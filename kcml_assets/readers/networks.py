"""Interaction networks: STRING links with their info file, SIF as Pathway Commons writes it, or two columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.left_out import LeftOut, left_out_rows
from kcml_assets.readers.files import PARQUET, WORKBOOK, extension, read_text
from kcml_assets.readers.tables import RawTable, read_head, read_table

STRING_HIGH_CONFIDENCE = 700
STRING_PROTEIN = r"\d+\.[A-Za-z\d].*"
NODE_HEADER = re.compile(
    r"#?(official.?)?(gene|symbol|protein|node|source|target|interactor|participant|entrez|from$|to$|[ab]$).*",
    re.IGNORECASE,
)
SIF_START = re.compile(r"PARTICIPANT_A\t|[^\t\n]+\t[a-z]+(-[a-z]+)+\t")


@dataclass(frozen=True)
class Interactions:
    pairs: pd.DataFrame  # identifier_a and identifier_b, as typed
    left_out: pd.DataFrame  # kind, item, reason, n_rows


def read_network(
    path: Path,
    info: Path | None = None,
    columns: Sequence[str] = (),
    score: str | None = None,
    min_score: float | None = None,
) -> Interactions:
    """STRING links need a `score` (by default the combined one) of 700; other files keep every row unless told."""
    if _is_sif(path) and not columns:
        return _without_chemicals(_sif(path))
    # A first row that names no nodes is taken for an interaction. If it is a header after all, it matches no gene.
    named = list(columns) or [column for column in read_head(path).columns if NODE_HEADER.fullmatch(column)]
    table = read_table(path, header=len(named) >= 2 or min_score is not None)
    is_string = bool(table.find("protein1") and table.find("combined_score"))
    if min_score is None and is_string:
        min_score = STRING_HIGH_CONFIDENCE
    if score and min_score is None:
        raise InputError(f"{path}: `score` names the column {score!r}, so `min_score` must say what to keep.")
    left_out = []
    if min_score is not None:
        column = table.require(score) if score else table.require("combined_score", "score", "weight")
        values = table.numbers([column])[:, 0]
        strong = values >= min_score
        if not strong.any():
            raise InputError(
                f"{path}: no {column} reaches {min_score:g}; the highest is {np.nanmax(values):g}. Lower `min_score`."
            )
        left_out.append(("interaction", column, f"below {min_score:g}", int((~strong).sum())))
        table = replace(table, cells=table.cells.filter(strong), lines=table.lines[strong])
    pairs = _two_columns(table, named)
    if info:
        pairs, unnamed = _named_by(info, pairs)
        left_out += [("protein", protein, f"not in {info.name}", n) for protein, n in unnamed.items()]
    elif is_string and pairs["identifier_a"].str.fullmatch(STRING_PROTEIN).all():
        raise InputError(
            f"{path}: STRING links name proteins, such as {pairs.iat[0, 0]}, and its protein.info file gives their "
            "genes. Put that file beside this one, or name it: `{file: ..., info: ...}`."
        )
    return _without_chemicals(pairs, left_out)


def _is_sif(path: Path) -> bool:
    binary = extension(path) in PARQUET + WORKBOOK
    return extension(path) == ".sif" or (not binary and bool(SIF_START.match(read_text(path, 2**16))))


def _sif(path: Path) -> pd.DataFrame:
    """A line is a node, a kind of interaction, and partners. The extended form has one partner, then notes."""
    text = read_text(path)
    extended, separator = text.upper().startswith("PARTICIPANT_A"), "\t" if "\t" in text else None
    pairs = []
    for number, line in enumerate(text.split("\n")[extended:], start=1 + extended):
        fields = line.strip().split(separator)
        if extended and fields[:1] == ["PARTICIPANT"]:
            break  # A second table follows, which describes the nodes.
        if len(fields) == 2:
            raise InputError(
                f"{path}, line {number}: a SIF line is a gene, a kind of interaction and a partner."
            )
        pairs += [(fields[0], partner) for partner in fields[2 : 3 if extended else None] if partner]
    if not pairs:
        raise InputError(f"{path}: no line holds an interaction.")
    return pd.DataFrame(pairs, columns=["identifier_a", "identifier_b"])


def _two_columns(table: RawTable, named: Sequence[str]) -> pd.DataFrame:
    if len(table.columns) < 2:
        raise InputError(f"{table.path}: a network needs two columns of genes, and this has one.")
    if len(named) < 2:
        named = table.columns[:2]
        if not all(map(table.is_numeric, table.columns[2:])):
            raise InputError(
                f"{table.path}: cannot tell which of the columns {table.columns[:12]} hold the genes. "
                "Name them: `{file: ..., columns: [first, second]}`."
            )
    return pd.DataFrame({"identifier_a": table.text(named[0]), "identifier_b": table.text(named[1])})


def _named_by(info: Path, pairs: pd.DataFrame) -> tuple[pd.DataFrame, pd.Series]:
    """The pairs under STRING's preferred names, and the count of rows for each protein that has none."""
    table = read_table(info)
    names = dict(zip(table.text(table.columns[0]), table.text("preferred_name"), strict=True))
    named = pairs.apply(lambda proteins: proteins.map(names))
    if named.isna().all(axis=None):
        raise InputError(
            f"{info}: it names none of the network's proteins, such as {pairs.iat[0, 0]}. Is the species the same?"
        )
    return named.dropna(), pd.Series(pairs.to_numpy()[named.isna().to_numpy()]).value_counts()


def _without_chemicals(pairs: pd.DataFrame, left_out: Sequence[LeftOut] = ()) -> Interactions:
    chemical = pairs.apply(lambda names: names.str.upper().str.startswith("CHEBI:")).any(axis=1)
    rows = [*left_out, ("interaction", "CHEBI", "one partner is a small molecule", int(chemical.sum()))]
    return Interactions(pairs[~chemical].reset_index(drop=True), left_out_rows(rows))
