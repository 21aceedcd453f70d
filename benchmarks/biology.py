import numpy as np
import pandas as pd

from benchmarks.harness import DATA
from kcml_assets.readers.sirna import read_sirna_library
from kcml_assets.validation.calls import Calls
from kcml_assets.validation.seeds import Strand, guide_seeds


def calls_of(called: np.ndarray, genes: pd.Index, known: np.ndarray | None = None) -> Calls:
    """Made-up calls, from a terms x genes mask."""
    term_ids = pd.Index([f"T{term:04}" for term in range(len(called))], dtype="str")
    scores = np.where(called, 0, -np.inf).astype(np.float32)
    return Calls(term_ids, genes, scores, called, np.zeros_like(called) if known is None else known)


def library_seeds(strand: Strand) -> pd.DataFrame:
    library = read_sirna_library(DATA / "sirna" / "dharmacon_genomewide_enciphered.tsv.gz", by_id=True)
    return guide_seeds(library.rename(columns={"identifier": "gene"}), strand)
