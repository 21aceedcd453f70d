"""Small simulated studies, and running and querying them as a user would."""

import contextlib
import io
from dataclasses import dataclass
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import yaml

from kcml_assets import cli
from kcml_assets.demo.functions import SNAPSHOTS, phenotypes, simulate_world, write_snapshots

OLD, NEW = SNAPSHOTS
WORLD = simulate_world(n_genes=500, per_term=70)


@dataclass
class TinyStudy:
    folder: Path

    @classmethod
    def write(cls, folder, screens=("one",), **settings):
        (folder / "data").mkdir(parents=True)
        study, written = cls(folder), {}
        write_snapshots(folder, WORLD, written)
        written["terms"] = {"only": WORLD.term_ids[:4]}
        for seed, name in enumerate(screens):
            study.write_screen(name, seed)
        screens = {name: {"profiles": f"{name}.csv"} for name in screens}
        study.configure(
            **written | {"models": ["kcml"], "screens": screens, "follow_up": {"screens": []}} | settings
        )
        return study

    def write_screen(self, name, seed):
        values = phenotypes(WORLD, range(3), 5, seed)
        frame = pd.DataFrame(values, pd.Index(WORLD.genes, name="gene"), list("abcde"))
        frame.round(3).to_csv(self.folder / f"{name}.csv")

    def configure(self, **changes):
        file = self.folder / "kcml.yaml"
        settings = yaml.safe_load(file.read_text()) if file.exists() else {}
        file.write_text(yaml.safe_dump(settings | changes))

    def gaf(self, snapshot):
        return self.folder / "snapshots" / snapshot / "simulated.gaf"

    def kcml(self, command, *arguments):
        """The exit status, and all that was printed."""
        printed = io.StringIO()
        with contextlib.redirect_stdout(printed), contextlib.redirect_stderr(printed):
            status = cli.main([command, str(self.folder), *map(str, arguments)])
        return status, printed.getvalue()

    def run(self, *arguments):
        """Run, which must succeed, and return the slots that were built."""
        status, printed = self.kcml("run", *arguments)
        assert status == 0, printed
        return {line.split(": ")[0] for line in printed.splitlines() if " rows of " in line}

    def sql(self, query, *parameters):
        with duckdb.connect(self.folder / "kcml.duckdb", read_only=True) as db:
            return db.execute(query, parameters).df()

    def column(self, query, *parameters):
        return self.sql(query, *parameters).iloc[:, 0].tolist()

    def results(self, where="true"):
        """A digest of each table of results."""
        names = ["gene_profiles", "term_classifiers", "gene_scores", "predictions", "temporal_validation"]
        sums = ", ".join(
            f"(SELECT sum(hash(t))::VARCHAR FROM {name} t WHERE {where}) AS {name}" for name in names
        )
        return self.sql(f"SELECT {sums}").iloc[0].to_dict()


def shuffle_rows(path, header_lines):
    lines = path.read_text().splitlines(keepends=True)
    path.write_text(
        "".join(lines[:header_lines] + list(np.random.default_rng(0).permutation(lines[header_lines:])))
    )
