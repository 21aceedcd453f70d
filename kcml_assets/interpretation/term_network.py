"""The GO term network: terms linked by the overlap of their predicted genes, and its export for Cytoscape."""

from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
import pandas as pd
from scipy.sparse import csgraph

from kcml_assets.validation.calls import Calls

STRONG_OVERLAP = 0.7
GRAPHML_TYPES = {"b": "boolean", "i": "int", "f": "double"}


def shared_calls(calls: Calls) -> np.ndarray:
    """Terms x terms: the genes that both call. The diagonal holds each term's own count."""
    called = calls.called[:, calls.called.any(axis=0)].astype(np.float32)
    return (called @ called.T).astype(np.int64)


def jaccard(shared: np.ndarray) -> np.ndarray:
    sizes = np.diag(shared)
    return shared / (sizes[:, None] + sizes - shared).clip(1)


def term_links(term_ids: pd.Index, shared: np.ndarray, threshold: float = STRONG_OVERLAP) -> pd.DataFrame:
    """Link terms that overlap by more than `threshold`, then join each separate part to its nearest.

    Repeating that until all is connected, as the paper does, adds the links of a maximum spanning tree.
    Parts that share no gene at all stay apart.
    """
    overlap = np.triu(jaccard(shared), k=1)
    linked = overlap > threshold
    if overlap.any():
        linked |= csgraph.minimum_spanning_tree(np.where(overlap > 0, 2 - overlap, 0)).toarray() > 0
    source, target = links = np.nonzero(linked)
    return pd.DataFrame(
        {
            "source": term_ids[source],
            "target": term_ids[target],
            "n_shared": shared[links],
            "jaccard": overlap[links],
            "strong": overlap[links] > threshold,
        }
    )


def graphml(nodes: pd.DataFrame, links: pd.DataFrame) -> bytes:
    """The network as Cytoscape imports it. Every column besides `term_id`, `source` and `target` is an attribute."""
    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = Element("graph", id="terms", edgedefault="undirected")
    parts = (
        ("node", nodes.assign(id=nodes["term_id"]), ["id"]),
        ("edge", links, ["source", "target"]),
    )
    for kind, rows, ends in parts:
        attributes = rows.columns.drop(ends)
        for name in attributes:
            declared = {
                "for": kind,
                "attr.name": name,
                "attr.type": GRAPHML_TYPES.get(rows[name].dtype.kind, "string"),
            }
            SubElement(root, "key", declared, id=name)
        for row in rows.to_dict("records"):
            element = SubElement(graph, kind, {end: row[end] for end in ends})
            for name in attributes:
                if not pd.isna(value := row[name]):
                    SubElement(element, "data", key=name).text = (
                        str(value).lower() if isinstance(value, bool) else str(value)
                    )
    root.append(graph)
    return tostring(root, encoding="utf-8", xml_declaration=True)
