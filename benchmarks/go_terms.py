"""From a GAF and its ontology to propagated term sets, beside goatools."""

import contextlib
import gzip
import io
import tempfile
from collections import defaultdict
from pathlib import Path

import pandas as pd

from benchmarks.harness import DATA, timed, write_page
from kcml_assets.genes import GeneTable
from kcml_assets.go.annotations import clean_annotations
from kcml_assets.go.term_sets import term_sets
from kcml_assets.readers.annotations import read_annotations
from kcml_assets.readers.obo import read_obo

METHOD = """\
Both read the uncompressed 2019-01-14 GAF (475,402 rows) and the full go.obo, drop NOT rows, propagate over `is_a`
and `part_of` within an aspect, and return each term of 100 to 500 symbols as a Python set. Wall-clock seconds."""


def our_sets(gaf: Path, obo: Path, fewest: int = 100, most: int = 500) -> dict[str, set[str]]:
    ontology = read_obo(obo)
    pairs = clean_annotations(read_annotations(gaf), ontology, GeneTable()).pairs
    genes = term_sets(pairs, ontology, fewest, most, merge_jaccard=1).genes
    return {str(term): set(names.tolist()) for term, names in genes.groupby("term_id")["gene"]}


def goatools_sets(gaf: Path, obo: Path, fewest: int = 100, most: int = 500) -> dict[str, set[str]]:
    from goatools.anno.gaf_reader import GafReader
    from goatools.godag.go_tasks import get_go2ancestors
    from goatools.obo_parser import GODag

    with contextlib.redirect_stdout(io.StringIO()):
        dag = GODag(str(obo), optional_attrs={"relationship", "replaced_by"}, load_obsolete=True, prt=None)
        rows = GafReader(str(gaf), prt=None).associations
    terms = set(dag.values())
    for term in terms:
        term.relationship["part_of"] = {
            p for p in term.relationship.get("part_of", ()) if p.namespace == term.namespace
        }
    ancestors = get_go2ancestors(terms, {"part_of"})
    direct, sets = defaultdict(set), defaultdict(set)
    for row in rows:
        term = dag.get(row.GO_ID)
        if term and term.is_obsolete:
            term = dag.get(term.replaced_by)
        if term and "NOT" not in row.Qualifier:
            direct[term.id].add(row.DB_Symbol)
    for name, genes in direct.items():
        for reached in (name, *ancestors.get(name, ())):
            sets[reached] |= genes
    return {term: genes for term, genes in sets.items() if fewest <= len(genes) <= most}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        gaf, obo = Path(folder, "goa_human.gaf"), Path(folder, "go.obo")
        for path in (gaf, obo):
            path.write_bytes(
                gzip.decompress((DATA / "snapshots" / "2019-01-14" / f"{path.name}.gz").read_bytes())
            )
        ours, our = timed(lambda: our_sets(gaf, obo))
        theirs, their = timed(lambda: goatools_sets(gaf, obo))
    row = {
        "kcml (s)": ours,
        "goatools (s)": theirs,
        "ratio": theirs / ours,
        "terms": len(our),
        "equal": our == their,
    }
    write_page("go_terms", "GO term sets", METHOD, pd.DataFrame([row]))


if __name__ == "__main__":
    main()
