"""OBO files: go-basic.obo, or the full go.obo, whose other relations are ignored."""

import re
from pathlib import Path

import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.go.ontology import Ontology
from kcml_assets.readers.files import read_text

ASPECTS = {"biological_process": "BP", "molecular_function": "MF", "cellular_component": "CC"}
LINE = re.compile(
    r"\n(\[|id:|name:|namespace:|alt_id:|is_a:|relationship: part_of|is_obsolete: true|replaced_by:) *(.*)"
)


def read_obo(path: Path) -> Ontology:
    names: dict[str, str] = {}
    aspects: dict[str, str] = {}
    successors: dict[str, str | None] = {}
    edges: set[tuple[str, str]] = set()
    term, in_term = "", False
    for tag, value in LINE.findall("\n" + read_text(path)):
        if tag == "[":
            in_term = value.startswith("Term]")
        elif not in_term:
            continue
        elif tag == "name:":
            names[term] = value.strip()
        elif tag == "id:":
            term = _first_word(value)
            names[term] = term
        elif tag == "namespace:":
            aspects[term] = ASPECTS.get(value.strip(), value.strip())
        elif tag == "alt_id:":
            successors[_first_word(value)] = term
        elif tag == "replaced_by:":
            successors[term] = successors.get(term) or _first_word(value)
        elif tag == "is_obsolete: true":
            successors.setdefault(term, None)
        else:
            edges.add((term, _first_word(value)))

    live = names.keys() - successors.keys()
    if not live:
        raise InputError(f"{path}: no [Term] in it. Use go-basic.obo.")
    absent = {parent for _, parent in edges if parent.startswith("GO:")} - names.keys() - successors.keys()
    if len(absent) > 0.01 * len(names):
        raise InputError(
            f"{path}: {len(absent)} parent terms are never defined, so it is cut short. Get it again."
        )
    within_aspect = [(a, b) for a, b in edges if a in live and b in live and aspects.get(a) == aspects.get(b)]
    retired = [(old, _live_successor(old, successors, live)) for old in sorted(successors)]
    return Ontology(
        pd.DataFrame(
            [(t, names[t], aspects.get(t)) for t in sorted(live)],
            columns=["term_id", "term_name", "aspect"],
            dtype="str",
        ),
        pd.DataFrame(sorted(within_aspect), columns=["term_id", "parent_id"], dtype="str"),
        pd.DataFrame(retired, columns=["term_id", "replaced_by"], dtype="str"),
    )


def _first_word(value: str) -> str:
    return value.partition(" ")[0].strip()


def _live_successor(old: str, successors: dict[str, str | None], live: set[str]) -> str | None:
    """A replacement may itself have been replaced."""
    term: str | None = old
    seen = set()
    while term in successors and term not in seen:
        seen.add(term)
        term = successors[term]
    return term if term in live else None
