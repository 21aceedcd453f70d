"""Pathway enrichment of each term's predicted genes, against the screened genes as background."""

import numpy as np
import pandas as pd
from scipy.stats import false_discovery_control

from kcml_assets.stats.fdr import FDR
from kcml_assets.stats.hypergeometric import fisher_right_tail
from kcml_assets.stats.incidence import incidence
from kcml_assets.validation.calls import Calls, overlaps

MIN_GENES = 5


def pathway_enrichment(calls: Calls, pathways: pd.DataFrame, fdr: float = FDR) -> pd.DataFrame:
    """The enriched pairs of term and pathway, from rows of `pathway` and `gene`. The FDR is within a term.

    A term's known genes share pathways whatever the screen shows, so `new_p_value` repeats the test
    without them: new predictions, against the screened genes that are not annotated to the term.
    """
    names = pd.Index(pathways["pathway"].unique()).sort_values()
    members = incidence(pathways["pathway"], pathways["gene"], names, calls.genes)
    tested = np.flatnonzero(members.sum(axis=1) >= MIN_GENES)
    members, names = members[tested], names[tested]
    size, screened = members.sum(axis=1), len(calls.genes)

    called, n_called = overlaps(calls.called, members), calls.called.sum(axis=1, keepdims=True)
    new, n_new = overlaps(calls.new, members), calls.new.sum(axis=1, keepdims=True)
    known, n_known = overlaps(calls.known, members), calls.known.sum(axis=1, keepdims=True)
    p = fisher_right_tail(called, size, n_called, screened)
    new_p = fisher_right_tail(new, size - known, n_new, screened - n_known)
    q, new_q = (false_discovery_control(values, axis=1) if p.size else values for values in (p, new_p))
    term, pathway = kept = np.nonzero(np.minimum(q, new_q) <= fdr)
    return pd.DataFrame(
        {
            "term_id": calls.term_ids[term],
            "pathway": names[pathway],
            "n_genes": size[pathway],
            "n_called": called[kept],
            "n_new": new[kept],
            "fold_enrichment": called[kept] * screened / (size[pathway] * n_called[term, 0]),
            "p_value": p[kept],
            "q_value": q[kept],
            "new_p_value": new_p[kept],
            "new_q_value": new_q[kept],
        }
    )
