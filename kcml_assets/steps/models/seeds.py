"""The step that reads a screen's siRNA library into seeds."""

from __future__ import annotations

from functools import cache, partial
from typing import TYPE_CHECKING

from kcml_assets.errors import InputError
from kcml_assets.pipeline.step import Result, Step
from kcml_assets.study.sirna import Sirna
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.follow_up import SIRNA_SEEDS

if TYPE_CHECKING:
    from kcml_assets.pipeline.context import Context


@cache
def library_step(screen: str, sirna: Sirna) -> Step:
    """One step a library, however many models, feature subsets and fusions ask for it."""
    return Step(
        (screen, "sirna"),
        "seeds",
        unit=screen,
        tables=(SIRNA_SEEDS, LEFT_OUT),
        run=partial(_read_library, sirna),
        labels={"library": screen},
        files=(sirna.library,),
        settings=sirna.model_dump(exclude={"library"}),
        maps_genes=True,
    )


def _read_library(sirna: Sirna, context: Context) -> Result:
    from kcml_assets.genes import unmapped
    from kcml_assets.plots.follow_up import seed_sizes
    from kcml_assets.readers.sirna import read_sirna_library
    from kcml_assets.validation.seeds import guide_seeds

    genes = context.genes()
    library = read_sirna_library(sirna.library, sirna.gene, sirna.sequence, by_id=genes.path is not None)
    rows = genes.resolve(library["identifier"]).assign(sequence=library["sequence"])
    rows.loc[rows["sequence"] == "", ["gene", "reason"]] = [None, "an siRNA without a sequence"]
    if rows["gene"].isna().all():
        examples = ", ".join(rows["identifier"].unique()[:4])
        raise InputError(
            f"{sirna.library}: no siRNA has both a sequence and a known gene; it names {examples}."
        )
    seeds = guide_seeds(rows.dropna(subset="gene"), sirna.strand)
    return Result({SIRNA_SEEDS: seeds, LEFT_OUT: unmapped(rows)}, plots={SIRNA_SEEDS: seed_sizes(seeds)})
