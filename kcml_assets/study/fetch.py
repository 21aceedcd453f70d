"""Downloading GO releases and the HGNC table. A download appears whole or not at all."""

import gzip
import re
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import requests

from kcml_assets.errors import InputError
from kcml_assets.pipeline.store import write_atomically
from kcml_assets.progress import log, track
from kcml_assets.readers.files import MAX_BYTES, read_bytes
from kcml_assets.study import Study
from kcml_assets.study.snapshots import DATED

TIMEOUT_SECONDS = 30
PAUSES_SECONDS = (1.0, 3.0, 9.0)
MEGABYTE = 2**20
# GO renamed its annotation files with this release.
RENAMED_IN = "2026-06-19"
HGNC_FILE = "hgnc_complete_set.txt.gz"


def fetch_snapshot(study: Study, date: str | None = None) -> Path:
    """Get the release of `date`, or the current one, unless the study has it."""
    base = f"{study.upstream.releases}/{date}" if date else study.upstream.current
    date = date or _current_date(study)
    if not DATED.fullmatch(date):
        raise InputError(f"{date!r} is not a release date such as 2024-01-17.")
    folder = study.snapshot_folder(date)
    if folder.exists() and any(folder.iterdir()):
        log.info("The study already has snapshot %s.", date)
        return folder
    gaf = "annotations/gaf/HUMAN-uniprot.gaf.gz" if date >= RENAMED_IN else "annotations/goa_human.gaf.gz"
    files = {
        "goa_human.gaf.gz": _download(f"{base}/{gaf}", holding=b"\tGO:"),
        "go-basic.obo.gz": _download(f"{base}/ontology/go-basic.obo", holding=b"[Term]"),
    }
    folder.parent.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=".") as hidden:
        for name, content in files.items():
            write_atomically(Path(hidden, date, name), content)
        Path(hidden, date).replace(folder)
    log.info("Added %s", folder)
    return folder


def fetch_genes(study: Study) -> Path:
    """Get the HGNC table, as the file that `genes` names or else beside kcml.yaml."""
    path = study.genes or study.folder / HGNC_FILE
    content = _download(study.upstream.hgnc, holding=b"hgnc_id")
    write_atomically(path, content if path.suffix == ".gz" else gzip.decompress(content))
    log.info("Wrote %s", path)
    return path


def _current_date(study: Study) -> str:
    url = f"{study.upstream.current}/metadata/release-date.json"
    # The file is at times not valid JSON.
    if found := re.search(rb"date\W+(\d{4}-\d\d-\d\d)", _get(url)):
        return found[1].decode()
    raise InputError(f"{url} names no release date. Give one with --date.")


def _download(url: str, holding: bytes) -> bytes:
    """The file, checked to be whole and of the right kind, as gzip. No checksums are published to compare with."""
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "download")
        path.write_bytes(_get(url))
        try:
            content = read_bytes(path)
        except InputError as error:
            raise InputError(str(error).replace(str(path), url)) from None
    if holding not in content:
        raise InputError(f"{url} does not hold the expected data.")
    return gzip.compress(content, compresslevel=4, mtime=0)


def _get(url: str) -> bytes:
    log.info("Downloading %s", url)
    pauses = iter(PAUSES_SECONDS)
    while True:
        try:
            return _get_once(url)
        except requests.RequestException as error:
            status = error.response.status_code if error.response is not None else None
            cause = (
                f"the server answered {status}"
                if status
                else f"the connection failed ({type(error).__name__})"
            )
            pause = next(pauses, None)
            if pause is None or (status and status < 500 and status != 429):
                hint = " Is that the date of a GO release?" if status == 404 else ""
                raise InputError(f"{url}: {cause}.{hint}") from None
            log.warning("%s: %s; trying again in %g s.", url, cause, pause)
            time.sleep(pause)


def _get_once(url: str) -> bytes:
    with requests.get(url, stream=True, timeout=TIMEOUT_SECONDS) as response:
        response.raise_for_status()
        megabytes = -(-int(response.headers.get("Content-Length", 0)) // MEGABYTE)
        content = bytearray()
        for chunk in track(response.iter_content(MEGABYTE), megabytes, f"{url}, megabytes"):
            content += chunk
            if len(content) > MAX_BYTES:
                raise InputError(f"{url}: over the limit of {MAX_BYTES // 2**30} GiB.")
        return bytes(content)
