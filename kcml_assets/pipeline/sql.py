"""DuckDB's settings, and quoting for the places where it takes no parameter."""

from pathlib import Path

# Fetching an extension would contact a host that the user never named.
OFFLINE: dict[str, str | bool | int | float | list[str]] = {"autoinstall_known_extensions": False}


def duckdb_config(private: Path, threads: int) -> dict[str, str | bool | int | float | list[str]]:
    """Past the memory limit, DuckDB spills to the study's private folder."""
    spill = str(private / "spill")
    return {
        **OFFLINE,
        "threads": threads,
        "memory_limit": f"{max(1000, 250 * threads)}MB",
        "temp_directory": spill,
    }


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def parquet_source(path: Path) -> str:
    """DuckDB would take brackets and stars in the study's folder name as a pattern, and `a=b` as a column."""
    escaped = "".join(f"[{char}]" if char in "[*?" else char for char in str(path))
    return f"read_parquet({literal(escaped)}, hive_partitioning = false)"
