"""A variant experiment's own files: ready similarities, pairs, known alleles and gene classes."""

from pathlib import Path

import numpy as np
import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.readers.tables import RawTable, read_table
from kcml_assets.vip.similarity import BLOCKS, Pair

VARIANT = ("variant", "allele", "Metadata_Allele", "mutant", "x_mutation_status")
REFERENCE = ("reference", "wild_type")
SIMILARITY = ("r", "similarity", "correlation")
SIMILARITY_COLUMNS = (VARIANT, REFERENCE, ("block",), ("i",), ("j",), SIMILARITY)
KNOWN = ("known_call", "call", "annotation", "prior annotation", "class", "effect", "label")
CLASS = ("class", "gene_class", "functional classification", "classification", "role")
KNOWN_CALLS = {
    **{call.lower(): call for call in ("GOF", "LOF", "COF", "NT")},
    **{"gain of function": "GOF", "loss of function": "LOF", "change of function": "COF", "neutral": "NT"},
}
GENE_CLASSES = {
    **dict.fromkeys(("onc", "og", "oncogene"), "oncogene"),
    **dict.fromkeys(("tsg", "suppressor", "tumor suppressor", "tumour suppressor"), "suppressor"),
}
# Correlations that were computed in single precision, or rounded, miss by this much.
ROUNDING = 1e-3


def read_similarities(path: Path) -> list[Pair]:
    """Rows of `variant`, `reference`, `block`, `i`, `j` and `r`. A block of one allele may be a triangle."""
    table = read_table(path)
    rows = pd.DataFrame({"variant": _filled(table, *VARIANT), "reference": _filled(table, *REFERENCE)})
    block = _filled(table, "block").str.upper()
    if (unknown := ~block.isin(BLOCKS)).any():
        raise table.fault(unknown.argmax(), "block", f"a block must be one of {', '.join(BLOCKS)}.")
    _one_value_each(table, rows["variant"], rows["reference"], table.require(*REFERENCE))
    column = table.require(*SIMILARITY)
    r = table.numbers([column])[:, 0]
    labels = pd.concat([_filled(table, "i"), _filled(table, "j")])
    codes = {label: code for code, label in enumerate(sorted(labels.unique(), key=lambda s: (len(s), s)))}
    # The variant's replicates are numbered after all of the reference's.
    i, j = labels.map(codes).to_numpy(int).reshape(2, -1)
    i = i + len(codes) * (block == "VAR_VAR").to_numpy()
    j = j + len(codes) * (block != "REF_REF").to_numpy()
    if (wrong := ~(np.abs(r) <= 1 + ROUNDING) & (i != j)).any():
        cure = (
            "a similarity must be a number from -1 to 1. Correct it, or leave out all rows of that replicate."
        )
        raise table.fault(int(wrong.argmax()), column, cure)
    pairs = []
    for (variant, reference), lines in sorted(rows.groupby(["variant", "reference"]).indices.items()):
        wells, places = np.unique([i[lines], j[lines]], return_inverse=True)
        first, second = np.sort(places.reshape(2, -1), axis=0)
        similarity = np.full((len(wells), len(wells)), np.nan)
        similarity[first, second] = similarity[second, first] = r[lines]
        if (clash := (np.abs(similarity[first, second] - r[lines]) > ROUNDING) & (first != second)).any():
            cause = "another row gives these two replicates a different similarity. Keep one."
            raise table.fault(lines[clash.argmax()], column, cause)
        similarity[first, second] = similarity[second, first] = _means(first * len(wells) + second, r[lines])
        np.fill_diagonal(similarity, 1)
        n_reference = int((wells < len(codes)).sum())
        numbers = wells % len(codes)
        pair = Pair(
            variant, reference, similarity.clip(-1, 1), n_reference, numbers, wells, layout_known=False
        )
        _require_whole(path, pair, list(codes))
        pairs.append(pair)
    return pairs


def read_pairs(path: Path) -> dict[str, str]:
    table = read_table(path)
    variants, references = _filled(table, *VARIANT), _filled(table, *REFERENCE)
    if (same := variants == references).any():
        raise table.fault(same.argmax(), table.require(*REFERENCE), "an allele cannot be its own reference.")
    return _one_value_each(table, variants, references, table.require(*REFERENCE))


def read_known_alleles(path: Path) -> pd.DataFrame:
    """`variant` and `known_call`."""
    table = read_table(path)
    column = table.require(*KNOWN)
    calls = table.text(column).str.lower().str.replace("-", " ").map(KNOWN_CALLS)
    if calls.isna().any():
        raise table.fault(calls.isna().argmax(), column, "a known call must be GOF, LOF, COF or NT.")
    known = _one_value_each(table, _filled(table, *VARIANT), calls, column)
    return pd.DataFrame(sorted(known.items()), columns=["variant", "known_call"])


def read_gene_classes(path: Path) -> dict[str, str]:
    """The class of each gene or allele. ONC and TSG become `oncogene` and `suppressor`; others stay as typed."""
    table = read_table(path)
    column = table.require(*CLASS)
    typed = table.text(column)
    classes = typed.str.lower().map(GENE_CLASSES).fillna(typed)
    listed = _one_value_each(table, _filled(table, *VARIANT, "gene", "symbol"), classes, column)
    return {name: label for name, label in listed.items() if label}


def _filled(table: RawTable, *names: str) -> pd.Series:
    text = table.text(column := table.require(*names))
    if (blank := text == "").any():
        raise table.fault(blank.argmax(), column, "the cell is blank. Fill it, or delete the row.")
    return text


def _one_value_each(table: RawTable, names: pd.Series, values: pd.Series, column: str) -> dict[str, str]:
    first = values.groupby(names).transform("first")
    if (differs := values != first).any():
        row = differs.argmax()
        cause = f"{names[row]} has {values[row]!r} here and {first[row]!r} above. Keep one."
        raise table.fault(row, column, cause)
    return values.groupby(names).first().to_dict()


def _means(keys: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value as the mean of those with its key, so that the order of the rows cannot matter."""
    key = np.unique(keys, return_inverse=True)[1]
    return (np.bincount(key, values) / np.bincount(key))[key]


def _require_whole(path: Path, pair: Pair, labels: list[str]) -> None:
    plates = pair.blocks(np.add.outer(pair.plates * len(labels), pair.plates))
    for name, block, places in zip(BLOCKS, pair.blocks(), plates, strict=True):
        if not block.size:
            raise InputError(f"{path}: {pair.variant} lacks a block. Each variant needs {', '.join(BLOCKS)}.")
        if np.isnan(block).any():
            i, j = divmod(places[np.isnan(block)][0], len(labels))
            raise InputError(
                f"{path}: {pair.variant} has no {name} row with i = {labels[i]} and j = {labels[j]}. Add it, or "
                "leave out all rows of that replicate. In VAR_REF, i is the reference's replicate."
            )
