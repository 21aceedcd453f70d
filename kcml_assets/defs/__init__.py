"""Everything that imports Dagster: assets, checks, jobs, the sensor and the schedule."""
