"""`python -m benchmarks [NAME ...]` runs every benchmark, or those named, each in a process of its own."""

import subprocess
import sys

from benchmarks.harness import ROOT

names = sys.argv[1:] or sorted(page.stem for page in (ROOT / "docs" / "benchmarks").glob("*.md"))
failed = [
    name
    for name in names
    if subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], cwd=ROOT).returncode
]
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
