"""Gene identifiers of every kind, mapped to one current symbol and one stable id."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from kcml_assets.left_out import left_out_rows
from kcml_assets.readers.tables import read_table

# HGNC's columns, most trusted first. Aliases are left out: too many name an unrelated gene.
IDENTIFIER_COLUMNS = ("symbol", "hgnc_id", "entrez_id", "ensembl_gene_id", "prev_symbol", "uniprot_ids")

SYMBOL_AND_ENTREZ = re.compile(r"(\S+) \((\d+|ENSG\d+)\)")
VERSIONED = re.compile(r"(ENSG\d+)\.\d+|(\d+)\.0|([A-Z]\d[A-Z\d]{3}\d)-\d+")
GROUP = re.compile(r"&|///|[;,|]")
SUMMARY_ROWS = ("total", "grand total", "average", "mean", "median")
# Symbols that spreadsheets turn into dates, by month.
DATE_STEMS = {"FEB": ("FEB",), "MAR": ("MARCH", "MARC"), "APR": ("APR",), "SEP": ("SEPT", "SEP"),
              "OCT": ("OCT",), "NOV": ("NOV",), "DEC": ("DEC",)}  # fmt: skip
MONTHS = {"02": "FEB", "03": "MAR", "04": "APR", "09": "SEP", "10": "OCT", "11": "NOV", "12": "DEC"}
DATES = (
    re.compile(rf"(?P<day>\d\d?)[-. ]+(?P<month>{'|'.join(DATE_STEMS)})T?(-\d+)?"),
    re.compile(rf"(?P<month>{'|'.join(DATE_STEMS)})-(?P<day>\d\d)"),
    re.compile(r"\d{4}-(?P<month>\d\d)-(?P<day>\d\d)([ T]00:00:00)?"),
)

Match = tuple[str | None, str | None, str | None]


class GeneTable:
    """The HGNC table; or, without a path, no table at all, so that identifiers match as typed."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        # One row a gene: gene, gene_id, and location (its cytoband, such as 19q13.43, or "").
        self.genes = pd.DataFrame(columns=["gene", "gene_id", "location"], dtype="str")
        self._indexes: dict[str, dict[str, list[tuple[str, str]]]] = {}
        if path is None:
            return
        table = read_table(path)
        location = table.text("location") if table.find("location") else ""
        self.genes = pd.DataFrame(
            {"gene": table.text("symbol"), "gene_id": table.text("hgnc_id"), "location": location}
        )
        genes = list(zip(self.genes["gene"].tolist(), self.genes["gene_id"].tolist(), strict=True))
        for column in filter(table.find, IDENTIFIER_COLUMNS):
            index = self._indexes[column] = defaultdict(list)
            for gene, values in zip(genes, table.text(column).str.upper().tolist(), strict=True):
                for value in values.split("|") if values else ():
                    index[value].append(gene)

    def resolve(self, identifiers: Iterable[str]) -> pd.DataFrame:
        """A row for each identifier, in order: `identifier`, `gene`, `gene_id`, and `reason` where it has no gene."""
        typed = pd.Series(identifiers if hasattr(identifiers, "__len__") else list(identifiers), dtype="str")
        codes, distinct = pd.factorize(typed.fillna(""))
        matches = pd.DataFrame(
            [(identifier, *self._match(identifier)) for identifier in distinct.tolist()],
            columns=["identifier", "gene", "gene_id", "reason"],
            dtype="str",
        )
        return matches.take(codes).reset_index(drop=True)

    def _match(self, identifier: str) -> Match:
        name = (
            identifier.strip()
            .strip("'\"\N{LEFT SINGLE QUOTATION MARK}\N{RIGHT SINGLE QUOTATION MARK}")
            .strip()
        )
        if not name:
            return None, None, "blank identifier"
        pair = SYMBOL_AND_ENTREZ.fullmatch(name)
        symbols = _symbols_behind_date(name.upper())
        if self.path is None:
            if symbols:
                return None, None, "a date, made from a symbol by a spreadsheet; set `genes` to repair it"
            if "&" in name or "///" in name:
                return None, None, "a group of genes"
            if name.casefold() in SUMMARY_ROWS or "\n" in name:
                return None, None, "not a gene's name"
            name = pair[1] if pair else name
            return name, name, None
        if name.upper() == "NA":
            # Once a symbol of XK, but far more often R's missing value; averaging those into XK would be wrong.
            return None, None, "ambiguous: a missing value, or XK"
        if symbols:
            found = sorted({gene for symbol in symbols for gene in self._lookup(symbol)})
        else:
            found = (self._lookup(pair[2]) or self._lookup(pair[1])) if pair else self._lookup(name)
        if len(found) == 1:
            return *found[0], None
        if found:
            return None, None, "ambiguous: " + " or ".join(symbol for symbol, _ in found[:5])
        return None, None, "a group of genes" if GROUP.search(name) else "not in the gene table"

    def _lookup(self, name: str) -> list[tuple[str, str]]:
        name = name.upper()
        if versioned := VERSIONED.fullmatch(name):
            name = next(filter(None, versioned.groups()))
        return next((index[name] for index in self._indexes.values() if name in index), [])


def _symbols_behind_date(name: str) -> list[str]:
    for pattern in DATES:
        if date := pattern.fullmatch(name):
            month = MONTHS.get(date["month"], date["month"])
            return [f"{stem}{int(date['day'])}" for stem in DATE_STEMS.get(month, ())]
    return []


def unmapped(resolved: pd.DataFrame) -> pd.DataFrame:
    """The identifiers that `resolve` found no gene for, as rows of the `left_out` table."""
    failed = resolved[resolved["gene"].isna()]
    counts = failed.groupby(["identifier", "reason"]).size()
    return left_out_rows(("gene", name, reason, n) for (name, reason), n in counts.items())
