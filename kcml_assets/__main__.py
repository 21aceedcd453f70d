"""`python -m kcml_assets`, the same as `kcml`."""

from kcml_assets.cli import main

raise SystemExit(main())
