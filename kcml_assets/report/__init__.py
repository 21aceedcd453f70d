"""The HTML report. `answers/` holds its queries, which the terminal shares; `web/` is what runs in the browser."""

from pathlib import Path


def report_path(folder: Path) -> Path:
    return folder / "report" / "index.html"


def is_stale(page: Path, database: Path) -> bool:
    """Whether the page is missing, or older than the database or the code that makes it."""
    code = [
        file for file in Path(__file__).parent.rglob("*") if file.suffix in (".py", ".js", ".css", ".html")
    ]
    return not page.exists() or page.stat().st_mtime_ns < max(f.stat().st_mtime_ns for f in (database, *code))
