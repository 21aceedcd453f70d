"""From what a user types to the gene, term or variant that they mean."""

import duckdb

from kcml_assets.answers.names import NAMES_OF
from kcml_assets.errors import InputError
from kcml_assets.terminal.printer import printable

MOST_SUGGESTED = 12
# Each query's rows are tiers, of which only the first counts: a symbol as typed beats another gene's old name.
WHOLE = """
SELECT DISTINCT item, label FROM ({names}) WHERE lower(name) = lower($text)
QUALIFY 1 = rank() OVER (ORDER BY item = $text DESC, lower($text) IN (lower(item), lower(label)) DESC)
ORDER BY ALL
"""
PART = """
SELECT item, label FROM ({names})
WHERE list_bool_and([contains(lower(name), word) FOR word IN regexp_split_to_array(lower($text), '\\s+')])
GROUP BY ALL ORDER BY min(length(name)), item
"""
SIMILAR = """
SELECT item, label FROM (SELECT *, jaro_winkler_similarity(lower(name), lower($text)) AS likeness FROM ({names}))
WHERE likeness > 0.8 GROUP BY item, label ORDER BY max(likeness) DESC, item LIMIT 5
"""
NOT_LEARNT = """
SELECT term_id, term_name FROM ontology_terms WHERE lower($text) IN (lower(term_id), lower(term_name))
ORDER BY snapshot DESC LIMIT 1
"""


def look_up(db: duckdb.DuckDBPyConnection, kind: str, typed: str) -> str:
    """By any of its names in any letter case; a term or variant also by words that only its names hold."""

    def matches(query: str) -> list[tuple[str, str]]:
        return db.execute(query.format(names=NAMES_OF[kind]), {"text": typed.strip()}).fetchall()

    found = matches(WHOLE)
    if len(found) == 1:
        return found[0][0]
    found = found or matches(PART)
    # A GO term's whole name means that term, though a learnt one's may hold the same words.
    if kind == "term" and not matches(WHOLE) and (other := matches(NOT_LEARNT)):
        problem = f"{other[0][0]} ({other[0][1]}) is not among this study's terms; see `terms` in kcml.yaml."
        raise InputError(problem + _suggested("Did you mean", found))
    # Part of a symbol is too often another gene's whole symbol.
    if kind == "gene":
        found = found or matches(SIMILAR)
    elif len(found) == 1:
        return found[0][0]
    elif found:
        raise InputError(f"{len(found):,} {kind}s match {typed!r}." + _suggested("Choose one", found))
    else:
        found = matches(SIMILAR)
    raise InputError(f"This study has no {kind} {typed!r}." + _suggested("Did you mean", found))


def _suggested(words: str, found: list[tuple[str, str]]) -> str:
    lines = [
        printable(item if item == label else f"{item}  {label}") for item, label in found[:MOST_SUGGESTED]
    ]
    if len(found) > MOST_SUGGESTED:
        lines.append(f"and {len(found) - MOST_SUGGESTED:,} more")
    return "\n  ".join([f" {words}:", *lines]) if lines else ""
