"""From an annotation file's rows to distinct pairs of gene and term, with an account of the rest."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from kcml_assets.errors import InputError
from kcml_assets.genes import GeneTable, unmapped
from kcml_assets.go.ontology import Ontology
from kcml_assets.left_out import left_out_rows

HUMAN = "9606"


@dataclass(frozen=True)
class Annotations:
    pairs: pd.DataFrame  # gene, gene_id, term_id
    mapping: pd.DataFrame  # identifier, symbol, gene, gene_id, reason
    left_out: pd.DataFrame  # kind, item, reason, n_rows


def clean_annotations(
    rows: pd.DataFrame,
    ontology: Ontology,
    genes: GeneTable,
    evidence: Sequence[str] = (),
    exclude_evidence: Sequence[str] = (),
    taxon: str | None = None,
) -> Annotations:
    """Keep the positive annotations of one organism, with current gene and term ids."""
    taxon = _organism(rows, taxon or (HUMAN if genes.path else None))
    codes = rows["evidence"].str.upper()
    if (evidence or exclude_evidence) and (codes == "").all():
        raise InputError("it has no evidence codes for `terms` to select by. Use a GAF, or drop the setting.")
    left_out = []
    kept = pd.Series(True, index=rows.index)
    negated = rows["qualifier"].str.contains(r"(?:^|[| ])NOT(?:$|[|_ ])", case=False)
    unselected = codes.isin(exclude_evidence) | (~codes.isin(evidence) & bool(evidence))
    for reason, column, dropped in [
        ("another organism", "taxon", ~rows["taxon"].isin(["", taxon])),
        ("a NOT annotation", "qualifier", negated),
        ("evidence code not selected", "evidence", unselected),
        ("no term", "symbol", rows["term_id"] == ""),
    ]:
        left_out.append(_counted("annotation", rows.loc[kept & dropped, column], reason))
        kept &= ~dropped

    rows = rows.loc[kept, ["accession", "symbol", "term_id"]].drop_duplicates()
    mapping = _map_genes(rows[["accession", "symbol"]].drop_duplicates(ignore_index=True), genes)
    rows = rows.merge(mapping, on=["accession", "symbol"])
    left_out.append(unmapped(rows))
    pairs = rows.loc[rows["gene"].notna(), ["gene", "gene_id", "term_id"]]
    pairs = pairs.assign(term_id=ontology.current_ids(pairs["term_id"])).drop_duplicates()

    # These reach no term now, but stay in `pairs`: a later ontology may know them, and then they are not new.
    unplaced = pairs["term_id"][ontology.positions(pairs["term_id"]) < 0]
    obsolete = unplaced.isin(ontology.retired["term_id"])
    left_out.append(_counted("term", unplaced[obsolete], "obsolete, with no replacement"))
    left_out.append(_counted("term", unplaced[~obsolete], "not in the ontology"))
    return Annotations(
        pairs.sort_values(["gene", "term_id"], ignore_index=True),
        mapping.drop(columns="accession").drop_duplicates(["identifier", "symbol"]),
        pd.concat(left_out, ignore_index=True),
    )


def _organism(rows: pd.DataFrame, wanted: str | None) -> str:
    sizes = rows["taxon"][rows["taxon"] != ""].value_counts()
    if sizes.empty:
        return ""
    if wanted is None and sizes.iloc[0] < 0.9 * sizes.sum():
        raise InputError(
            f"it holds {len(sizes)} organisms. Set `terms.taxon` to yours, such as 9606 for human."
        )
    if wanted is not None and wanted not in sizes:
        raise InputError(f"it is for another species: taxon {sizes.index[0]}, where the study's is {wanted}.")
    return wanted or sizes.index[0]


def _map_genes(names: pd.DataFrame, genes: GeneTable) -> pd.DataFrame:
    """With a gene table the accession decides, as symbols get reused; without one, the symbol does."""
    order = ["accession", "symbol"] if genes.path else ["symbol", "accession"]
    first, second = (genes.resolve(names[column]) for column in order)
    use_second = first["gene"].isna() & (names[order[1]] != "")
    found = first.mask(use_second, second)
    return pd.concat(
        [names, found.assign(identifier=names["accession"].mask(names["accession"] == "", names["symbol"]))],
        axis=1,
    )


def _counted(kind: str, items: pd.Series, reason: str) -> pd.DataFrame:
    return left_out_rows((kind, item, reason, n) for item, n in items.value_counts().sort_index().items())
