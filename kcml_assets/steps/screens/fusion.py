"""The screen `all`: every gene that any screen holds, learnt from all screens at once."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.screens.profiles import ScreenSteps
from kcml_assets.study import FUSED
from kcml_assets.study.screens import Screen
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.profiles import SCREEN_GENES

if TYPE_CHECKING:
    from kcml_assets.pipeline.context import Context

# Fewer leave some fold of the learner without genes to consult.
MIN_GENES = 20

ENOUGH_SCREENS = Check("screens_fused", SCREEN_GENES, "Two screens have enough genes to fuse.", at_least=2)


@dataclass(frozen=True)
class FusedSteps(ScreenSteps):
    """Its `profiles` step writes `screen_genes` alone: the profiles stay with the parts."""

    parts: tuple[ScreenSteps, ...] = ()


def fused_screen(screens: list[ScreenSteps]) -> FusedSteps | None:
    """None with fewer than two screens. A feature subset repeats its parent, and does not count."""
    parts = tuple(screen for screen in screens if screen.parent is None)
    if len(parts) < 2:
        return None
    step = Step(
        (FUSED,),
        "genes",
        unit=FUSED,
        tables=(SCREEN_GENES, LEFT_OUT),
        run=partial(_unite, parts),
        needs=tuple(part.profiles for part in parts),
        labels={"screen": FUSED},
        checks=(ENOUGH_SCREENS,),
    )
    return FusedSteps(FUSED, Screen.model_construct(), step, parts=parts)


def parts_of(screen: ScreenSteps) -> tuple[ScreenSteps, ...]:
    """The screens that a fusion is made of; none for any other screen."""
    return screen.parts if isinstance(screen, FusedSteps) else ()


def _unite(parts: tuple[ScreenSteps, ...], context: Context) -> Result:
    import pandas as pd

    from kcml_assets.left_out import left_out_rows

    held = {part.name: context.read(part.profiles, SCREEN_GENES) for part in parts}
    fused = {name: genes for name, genes in held.items() if len(genes) >= MIN_GENES}
    small = [name for name in held if name not in fused]
    too_few = f"fewer than {MIN_GENES} genes, too few to fuse"
    tables = {LEFT_OUT: left_out_rows(("screen", name, too_few, len(held[name])) for name in small)}
    if len(fused) >= 2:
        # Plates are each screen's own, so the fusion has none.
        united = pd.concat(fused.values()).groupby("gene")
        tables[SCREEN_GENES] = united.agg(
            {"gene_id": "first", "sealed": "first", "n_rows": "sum"}
        ).reset_index()
    detail = f"`{FUSED}` is empty, as these screens have fewer than {MIN_GENES} genes: {', '.join(small)}."
    return Result(tables, {ENOUGH_SCREENS: Measure(len(fused), detail)})
