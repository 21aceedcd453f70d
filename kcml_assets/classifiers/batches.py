"""KCML over all of a screen's terms, in batches that are saved as they finish so that a killed run resumes."""

import pickle
from dataclasses import fields
from pathlib import Path

import numpy as np
import pandas as pd

from kcml_assets.classifiers.fits import TermFits
from kcml_assets.classifiers.kcml import Prepared, fit_terms
from kcml_assets.compute import Compute
from kcml_assets.pipeline.store import write_atomically
from kcml_assets.progress import log

BATCH = 16


def fit_in_batches(prepared: Prepared, compute: Compute, scratch: Path, what: str) -> TermFits:
    """`scratch` must belong to this problem alone: any batch found there is taken as done."""
    terms = range(len(prepared.problem.term_ids))
    batches = {scratch / f"{start}.batch": terms[start : start + BATCH] for start in terms[::BATCH]}
    left = {file: rows for file, rows in batches.items() if not file.exists()}
    if len(left) < len(batches):
        log.info("%s: resuming after %d of %d", what, len(batches) - len(left), len(batches))
    for file, fits in zip(left, compute.map(fit_terms, prepared, list(left.values()), what), strict=True):
        write_atomically(file, pickle.dumps(fits))
    return _joined([pickle.loads(file.read_bytes()) for file in batches])


def _joined(parts: list[TermFits]) -> TermFits:
    arrays = [field.name for field in fields(TermFits) if field.name not in ("term_ids", "details")]
    return TermFits(
        term_ids=[term for part in parts for term in part.term_ids],
        details={
            name: pd.concat([part.details[name] for part in parts], ignore_index=True)
            for name in parts[0].details
        },
        **{name: np.concatenate([getattr(part, name) for part in parts]) for name in arrays},
    )
