"""Lining up expression samples with clinical records, by identifier or TCGA barcode, and the genes that can be used."""

import re

import numpy as np
import pandas as pd

# R writes the dashes as points. The fourth field is the sample type.
TCGA_BARCODE = re.compile(r"(TCGA[-._]\w\w[-._][A-Z\d]{4})(?:[-._](\d\d).*)?")
FIRST_NORMAL_TYPE = 10
MOST_MISSING = 0.3


def patient_of(identifier: str) -> str:
    """The patient in a TCGA barcode; any other identifier, in capitals."""
    identifier = identifier.strip().upper()
    barcode = TCGA_BARCODE.fullmatch(identifier)
    return re.sub(r"[._]", "-", barcode[1]) if barcode else identifier


def match_patients(samples: pd.Index, records: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The matches as `patient`, `sample` and `record`; and those left out as `kind`, `item` and `reason`."""
    expression, clinical = _one_a_patient(samples), _one_a_patient(records)
    sides = (
        ("sample", expression, clinical, "no clinical record"),
        ("patient", clinical, expression, "no expression sample"),
    )
    left_out, kept = [], []
    for kind, side, other, lacking in sides:
        matched = side["patient"].isin(other.loc[other["reason"] == "", "patient"])
        reason = side["reason"].where(matched | (side["reason"] != ""), lacking)
        left_out.append(side.assign(kind=kind, reason=reason).loc[reason != "", ["kind", "item", "reason"]])
        kept.append(side.loc[reason == "", ["patient", "item"]])
    matches = kept[0].rename(columns={"item": "sample"}).merge(kept[1].rename(columns={"item": "record"}))
    return matches.sort_values("patient", ignore_index=True), pd.concat(left_out, ignore_index=True)


def usable_genes(expression: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One column a gene, sorted, with gaps filled by the gene's median; and the genes left out, with the reason."""
    values = expression.T.groupby(level=0).mean().T
    reasons = pd.Series("", values.columns)
    reasons[values.max() == values.min()] = "the same in every patient"
    reasons[values.isna().mean() > MOST_MISSING] = f"missing in over {MOST_MISSING:.0%} of the patients"
    values, reasons = values.loc[:, reasons == ""], reasons[reasons != ""]
    filled = pd.DataFrame(np.where(values.isna(), values.median(), values), values.index, values.columns)
    return filled, pd.DataFrame({"kind": "gene", "item": reasons.index, "reason": reasons.array})


def _one_a_patient(identifiers: pd.Index) -> pd.DataFrame:
    """Of a patient's samples the primary tumour is kept: it has the lowest type."""
    barcodes = [TCGA_BARCODE.fullmatch(name.strip().upper()) for name in identifiers]
    types = [int(barcode[2] or 0) if barcode else 0 for barcode in barcodes]
    rows = pd.DataFrame(
        {"item": identifiers, "patient": identifiers.map(patient_of), "type": types, "reason": ""}
    )
    rows = rows.sort_values(["patient", "type", "item"])
    rows.loc[rows["patient"].duplicated(), "reason"] = "another sample of this patient is used"
    rows.loc[rows["type"] >= FIRST_NORMAL_TYPE, "reason"] = "not a tumour sample"
    return rows
