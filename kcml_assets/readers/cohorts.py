"""A cohort's files: clinical records, and expression with patients in rows or in columns."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from kcml_assets.errors import InputError
from kcml_assets.readers.profiles import gene_column, is_metadata
from kcml_assets.readers.tables import RawTable, read_table

PATIENT_COLUMNS = (
    "patient", "patient_id", "bcr_patient_barcode", "_patient", "submitter_id", "case_id", "sample", "sample_id",
    "sampleid", "Metadata_id",
)  # fmt: skip
# As TCGA's clinical files and R write "no value".
NO_VALUE = r"|na|n/a|nan|#n/a|null|--|'--|\[.*\]|unknown|not reported|not available"
EVENT = {
    **dict.fromkeys(("1", "1.0", "1,0", "true", "yes", "dead", "deceased", "event"), 1.0),
    **dict.fromkeys(("0", "0.0", "0,0", "false", "no", "alive", "living", "censored"), 0.0),
}


class Clinical:
    """One row a patient. Columns come back indexed by the identifier as typed, with NaN for no value."""

    def __init__(self, path: Path, patient: str | None = None) -> None:
        self.table = read_table(path)
        self.patients = _identifiers(self.table, _patient_column(self.table, patient))

    def labels(self, name: str) -> pd.Series:
        text = self.table.text(name).set_axis(self.patients)
        # `male` and `MALE` are one group.
        text = text.groupby(text.str.casefold()).transform("min")
        return text.mask(text.str.lower().str.fullmatch(NO_VALUE))

    def numbers(self, name: str) -> pd.Series:
        return pd.Series(self._filled(name).numbers([name])[:, 0], self.patients, name=name)

    def covariate(self, name: str) -> pd.Series:
        return self.numbers(name) if self._filled(name).is_numeric(name) else self.labels(name)

    def events(self, name: str) -> pd.Series:
        """1 for an event and 0 for censoring, also from words, and from cBioPortal's `1:DECEASED`."""
        typed = self.labels(name)
        events = typed.str.lower().str.replace(r":.*", "", regex=True).map(EVENT).astype(float)
        if (wrong := (typed.notna() & events.isna()).to_numpy()).any():
            cause = (
                f"{typed[wrong].iloc[0]!r} is not an event status. Use 1 for an event and 0 for censoring."
            )
            raise self.table.fault(wrong.argmax(), name, cause)
        return events

    def _filled(self, name: str) -> RawTable:
        """The whole table, whose other columns show how it writes decimals, with this one's "no value" blank."""
        column = pa.array(self.labels(name).fillna("").tolist(), pa.string())
        found = self.table.require(name)
        return replace(
            self.table, cells=self.table.cells.set_column(self.table.columns.index(found), found, column)
        )


def read_expression(
    path: Path, is_patient: Callable[[str], bool], patient: str | None = None
) -> pd.DataFrame:
    """Samples x genes, both as typed. The samples are on whichever side the clinical identifiers are."""
    table = read_table(path)
    key = (patient and table.find(patient)) or _patient_column(table, None)
    in_rows, in_columns = sum(map(is_patient, table.text(key))), sum(map(is_patient, table.columns))
    if not in_rows and not in_columns:
        raise InputError(
            f"{path}: no patient of the clinical file is here. Its rows are named like {table.text(key)[:3].tolist()} "
            f"and its columns like {table.columns[1:4]}. Use the same identifiers in both files, or set `patient`."
        )
    # Entrez ids can match patients that are merely numbered, so shares are compared, not counts.
    across = in_columns / len(table.columns) > in_rows / len(table)
    if across:
        key = table.find("hugo_symbol") or gene_column(table, None)
    numeric = [
        c for c in table.columns if c != key and (is_patient(c) or not is_metadata(c)) and table.is_numeric(c)
    ]
    index = pd.Index(table.text(key)) if across else _identifiers(table, key)
    values = pd.DataFrame(table.numbers(numeric), index=index, columns=numeric, copy=False)
    return values.T if across else values


def _patient_column(table: RawTable, named: str | None) -> str:
    return table.require(named) if named else table.find(*PATIENT_COLUMNS) or table.columns[0]


def _identifiers(table: RawTable, column: str) -> pd.Index:
    identifiers = table.text(column)
    if (wrong := np.asarray(identifiers.str.upper().duplicated() | (identifiers == ""))).any():
        row = int(wrong.argmax())
        cause = (
            f"{identifiers[row]!r} has an earlier row too" if identifiers[row] else "the identifier is blank"
        )
        raise table.fault(
            row, column, f"{cause}. Keep one row for each, or name another column as `patient`."
        )
    return pd.Index(identifiers)
