"""DuckDB: loading audited builds, SQL models and publishing."""
