"""How steps are declared, found stale, built, audited and stored. Knows no science and no Dagster."""
