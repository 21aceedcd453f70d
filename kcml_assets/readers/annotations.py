"""Annotation files of every form: GAF, gene2go, UniProt TSV, GMT, and tables of genes and terms."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from kcml_assets.errors import InputError
from kcml_assets.readers.files import PARQUET, WORKBOOK, extension, read_text
from kcml_assets.readers.gene_sets import read_gmt
from kcml_assets.readers.tables import RawTable, read_table

COLUMNS = ["accession", "symbol", "term_id", "qualifier", "evidence", "taxon"]
GO_ID = r"GO:\d{7}"
GAF_FIELDS = {"accession": 1, "symbol": 2, "qualifier": 3, "term_id": 4, "evidence": 6, "taxon": 12}
GAF_REQUIRED_FIELDS = 15

SYMBOLS = ("gene", "symbol", "gene_symbol", "genesymbol", "gene_name", "hgnc_symbol", "db_object_symbol")
ACCESSIONS = (
    "entrez_id",
    "geneid",
    "gene_id",
    "entrez",
    "entrezid",
    "ensembl_gene_id",
    "uniprot",
    "db_object_id",
)
TERMS = (
    "go_id",
    "term_id",
    "goid",
    "go",
    "term",
    "go_term",
    "functionaltermname",
    "gene_set",
    "term_name",
    "pathway",
)


def read_annotations(path: Path) -> pd.DataFrame:
    """One row an annotation, as text, with "" for whatever of `COLUMNS` the form does not have."""
    if extension(path) == ".gmt":
        sets = read_gmt(path)
        rows = pd.DataFrame({"symbol": sets["identifier"], "term_id": sets["gene_set"]})
    elif _is_gaf(path):
        rows = _gaf(path)
    else:
        table = read_table(path)
        rows = _uniprot(table) if table.find("Entry") else _genes_and_terms(table)
    rows = rows.assign(**{column: "" for column in COLUMNS if column not in rows})[COLUMNS]
    terms = rows["term_id"]
    return rows.assign(term_id=terms.where(~terms.str.fullmatch(GO_ID, case=False), terms.str.upper()))


def holds_go_ids(annotations: pd.DataFrame) -> bool:
    """GO ids need an ontology; plain gene sets do not."""
    return bool(annotations["term_id"].str.fullmatch(GO_ID).mean() > 0.5)


def _is_gaf(path: Path) -> bool:
    if extension(path) == ".gaf":
        return True
    if extension(path) in PARQUET + WORKBOOK:
        return False
    first = read_text(path, first=2**16).lstrip().split("\n", 1)[0]
    fields = first.split("\t")
    return first.startswith("!") or (len(fields) >= GAF_REQUIRED_FIELDS and fields[4].startswith("GO:"))


def _gaf(path: Path) -> pd.DataFrame:
    lines = pc.split_pattern(pa.array([read_text(path)], pa.large_string()), "\n").flatten()
    is_row = pc.match_substring_regex(lines, r'^\s*[^!"\s]|^"[^!]')
    fields = pc.split_pattern(lines.filter(is_row), "\t", max_splits=GAF_REQUIRED_FIELDS)
    if not len(fields):
        raise InputError(f"{path}: the GAF has a header but no annotations. Get it again.")
    short = pc.index(pc.less(pc.list_value_length(fields), GAF_REQUIRED_FIELDS), True).as_py()
    if short >= 0:
        raise InputError(
            f"{path}, line {np.flatnonzero(is_row)[short] + 1}: {len(fields[short])} tab-separated fields, where "
            f"a GAF has at least {GAF_REQUIRED_FIELDS}. The file is cut short, or is not a GAF."
        )
    columns = {name: pc.utf8_trim(pc.list_element(fields, at), ' "') for name, at in GAF_FIELDS.items()}
    # A second taxon is the other organism in an interaction.
    columns["taxon"] = pc.replace_substring_regex(columns["taxon"], r"^\D*(\d+).*", r"\1")
    return pa.table(columns).to_pandas()


def _uniprot(table: RawTable) -> pd.DataFrame:
    go_columns = [name for name in table.columns if name.lower().startswith("gene ontology")]
    if not go_columns:
        raise InputError(f'{table.path}: no "Gene Ontology" column. Add one to the UniProt download.')
    names = table.find("Gene Names (primary)", "Gene names  (primary )", "Gene Names")
    rows = pd.DataFrame(
        {
            "accession": table.text("Entry"),
            "symbol": table.text(names).str.replace(r"[ ;].*", "", regex=True) if names else "",
            "term_id": table.text(go_columns[0])
            .str.cat([table.text(c) for c in go_columns])
            .str.findall(GO_ID),
        }
    )
    if taxon := table.find("Organism (ID)", "Organism ID"):
        rows["taxon"] = table.text(taxon)
    return rows.explode("term_id").dropna().drop_duplicates().astype("str").reset_index(drop=True)


def _genes_and_terms(table: RawTable) -> pd.DataFrame:
    table.require(*SYMBOLS, *ACCESSIONS)
    found = {
        "accession": table.find(*ACCESSIONS),
        "symbol": table.find(*SYMBOLS),
        "term_id": table.require(*TERMS),
        "qualifier": table.find("qualifier"),
        "evidence": table.find("evidence", "evidence_code"),
        "taxon": table.find("#tax_id", "tax_id", "taxon"),
    }
    return pd.DataFrame({name: table.text(column) for name, column in found.items() if column})
