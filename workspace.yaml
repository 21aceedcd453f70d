# `dagster dev -w workspace.yaml` opens the study that KCML_STUDY names, else the demo.
load_from:
  - python_module:
      module_name: kcml_assets.definitions
      attribute: defs
      location_name: kcml
