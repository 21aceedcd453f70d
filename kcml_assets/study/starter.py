"""`kcml init`: a new study's folder and commented kcml.yaml."""

import json
import re
import shutil
from datetime import date
from pathlib import Path

from kcml_assets.errors import InputError
from kcml_assets.study import RESERVED, Study
from kcml_assets.study.snapshots import DATED

TEMPLATE = """\
# A kcml study. Every section is optional, and paths are absolute or relative to this file.
# Annotations go in snapshots/<date>/, with their ontology; `kcml fetch` downloads both.

seed: 0

# The HGNC table translates old symbols and Entrez, Ensembl and UniProt ids. Without it, genes match as typed.
{genes}

terms: {{min_genes: 100, max_genes: 500, merge_jaccard: 0.7}}
models: [kcml, joint]

screens:
{screen}
  # kinome: {{wells: wells.csv, plate: barcode, well: well, gene: GeneSymbol, controls: [scrambled]}}

# variants:
#   orf: {{wells: wells.parquet, controls: [EMPTY]}}
# networks: {{string: string_links.tsv.gz}}
# pathways: {{reactome: ReactomePathways.gmt}}
# cohorts:
#   tcga: {{expression: expression.csv, clinical: clinical.csv, time: os_days, event: os_event}}

# While `kcml ui` runs: when to refresh, and whether to download new GO releases first.
schedule: {{cron: "0 3 * * 0", fetch: false}}
"""


def start_study(
    folder: Path,
    screen: Path | None = None,
    annotations: Path | None = None,
    ontology: Path | None = None,
    genes: Path | None = None,
    snapshot: str | None = None,
) -> None:
    """The screen and gene table are used where they are. Annotations are copied in, as a snapshot must not change."""
    if (folder / "kcml.yaml").exists():
        raise InputError(f"{folder} already holds a study. Edit its kcml.yaml.")
    for path in filter(None, (screen, annotations, ontology, genes)):
        if not path.is_file():
            raise InputError(f"there is no file {path}.")
    if ontology and not annotations:
        raise InputError("--ontology goes with --annotations.")
    files = _snapshot_files(annotations, ontology) if annotations else []
    target = folder / "snapshots" / (snapshot or (_date_of(annotations) if annotations else ""))
    if snapshot and not DATED.fullmatch(snapshot):
        raise InputError(f"--date {snapshot} is not a date such as 2024-01-17.")

    def written(path: Path) -> str:
        path, home = path.resolve(), folder.resolve()
        return json.dumps(
            str(path.relative_to(home) if path.is_relative_to(home) else path), ensure_ascii=False
        )

    target.mkdir(parents=True, exist_ok=True)
    for file in files:
        if not (target / file.name).exists():
            shutil.copyfile(file, target / file.name)
    text = TEMPLATE.format(
        genes=f"genes: {written(genes)}" if genes else "# genes: hgnc_complete_set.txt.gz",
        screen=f"  {_name_for(screen)}: {{profiles: {written(screen)}}}"
        if screen
        else "  # mine: {profiles: my_screen.csv}",
    )
    (folder / "kcml.yaml").write_text(text, encoding="utf-8")


def name_gene_table(study: Study, path: Path) -> None:
    """Fill in the template's `genes` line of a study that has not run. Otherwise that is the user's choice."""
    file, line = study.folder / "kcml.yaml", f"genes: {study.shown(path)}\n"
    text = file.read_text(encoding="utf-8")
    if study.genes:
        return
    if f"\n# {line}" in text and not study.database.exists():
        file.write_text(text.replace(f"\n# {line}", f"\n{line}"), encoding="utf-8")
    else:
        print(f"To use it, add this line to {file}, which retrains every screen:\n{line}", end="")


def _snapshot_files(annotations: Path, ontology: Path | None) -> list[Path]:
    from kcml_assets.readers.annotations import holds_go_ids, read_annotations

    if ontology or not holds_go_ids(read_annotations(annotations)):
        return [annotations, *filter(None, [ontology])]
    beside = [*annotations.parent.glob("*.obo"), *annotations.parent.glob("*.obo.gz")]
    if len(beside) != 1:
        raise InputError(
            f"{annotations} has GO ids, which need their ontology: give go-basic.obo with --ontology. "
            "Or leave out --annotations, and get both with `kcml fetch`."
        )
    return [annotations, beside[0]]


def _date_of(annotations: Path) -> str:
    """The date in its folder's name, or in a GAF's header, or else the day that the file was written."""
    from kcml_assets.readers.files import read_bytes

    if DATED.fullmatch(annotations.resolve().parent.name):
        return annotations.resolve().parent.name
    found = re.search(rb"^!.*generated: *(\d{4}-\d\d-\d\d)", read_bytes(annotations, 2**14), re.I | re.M)
    return found[1].decode() if found else date.fromtimestamp(annotations.stat().st_mtime).isoformat()


def _name_for(screen: Path) -> str:
    name = re.sub(r"[^a-z0-9]+", "_", screen.name.lower().split(".")[0]).strip("_")[:60]
    return name if name and name not in RESERVED else "screen"
