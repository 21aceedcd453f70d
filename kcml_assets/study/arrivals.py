"""Whether a snapshot has finished arriving."""

from kcml_assets.errors import InputError
from kcml_assets.pipeline.digests import digest, file_stamp
from kcml_assets.study import Study
from kcml_assets.study.snapshots import annotations_and_ontology, snapshot_files


def snapshot_stamps(study: Study) -> dict[str, str]:
    """For each snapshot, a digest that changes whenever one of its files does. No file is read."""
    return {
        name: digest({path.name: file_stamp(path) for path in snapshot_files(study.snapshot_folder(name))})
        for name in study.snapshots()
    }


def why_waiting(study: Study, snapshot: str) -> str | None:
    """What it still lacks, or None. A damaged file does not wait: its run fails, and so names the cause."""
    from kcml_assets.readers.annotations import holds_go_ids, read_annotations

    folder = study.snapshot_folder(snapshot)
    if all(".obo" in path.name.lower() for path in snapshot_files(folder)):
        return "it has no annotation file yet"
    try:
        annotations, ontology = annotations_and_ontology(folder)
        if ontology is None and holds_go_ids(read_annotations(annotations)):
            return "its GO ids have no ontology yet"
    except InputError:
        pass
    return None
