"""A file's bytes and text, whole and within the size limit."""

import gzip
import zlib
from pathlib import Path

from kcml_assets.errors import InputError

MAX_BYTES = 4 * 2**30
PARQUET = (".parquet", ".pq")
WORKBOOK = (".xlsx", ".xlsm", ".xls", ".ods")
_CHUNK = 2**24


def read_bytes(path: Path, first: int | None = None) -> bytes:
    """The content, decompressed if it is gzip; or only its `first` bytes."""
    try:
        with path.open("rb") as raw:
            stream = gzip.GzipFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
            chunks, size = [], path.stat().st_size if stream is raw and not first else 0
            while size <= MAX_BYTES and (chunk := stream.read(first or _CHUNK)):
                chunks.append(chunk)
                size += 0 if stream is raw else len(chunk)
                if first:
                    break
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: the gzip file is cut short or damaged ({error}). Get it again.") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    if size > MAX_BYTES:
        raise InputError(f"{path}: over the limit of {MAX_BYTES // 2**30} GiB of text. Save it as Parquet.")
    content = b"".join(chunks)
    start = content[:200].lstrip(b"\xef\xbb\xbf \t\r\n").lower()
    if not start:
        raise InputError(f"{path}: the file is empty.")
    if start.startswith((b"<!doctype", b"<html", b"<?xml", b"<head", b"<body")):
        raise InputError(f"{path}: this is an HTML page, not data; a download probably failed. Get it again.")
    return content


def read_text(path: Path, first: int | None = None) -> str:
    """UTF-8 text with any kind of line ending as a newline. With `first`, the whole lines in that many bytes."""
    content = read_bytes(path, first)
    if first and len(content) == first:
        content = content[: max(content.rfind(b"\n"), content.rfind(b"\r")) + 1]
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f'{path}, line {line}: not UTF-8 text. Save it as "CSV UTF-8".') from None
    if "\0" in text:
        raise InputError(f'{path}: not UTF-8 text, as it holds null bytes. Save it as "CSV UTF-8".')
    return text.replace("\r\n", "\n").replace("\r", "\n")


def extension(path: Path) -> str:
    """Such as ".csv", whatever the case and whether or not ".gz" follows."""
    return Path(path.name.lower().removesuffix(".gz")).suffix
