# Read by `dagster dev` when DAGSTER_HOME is not set.
telemetry:
  enabled: false
