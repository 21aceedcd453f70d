"""The step that checks each plate: its controls, and whether a well's position shows in its features."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Check, Measure, Result, Step
from kcml_assets.steps.screens.well_matrix import each_plate
from kcml_assets.tables.plates import PLATE_QUALITY, WELLS

if TYPE_CHECKING:
    import pandas as pd

    from kcml_assets.pipeline.context import Context

HAS_CONTROLS = Check("controls_present", PLATE_QUALITY, "Every plate has usable controls.", at_most=0)
NO_EDGE_EFFECT = Check(
    "edge_effect", PLATE_QUALITY, "On no plate does the edge explain over 10% of the variance.", at_most=0.1
)
NO_POSITION_EFFECT = Check(
    "position_effect", PLATE_QUALITY, "On no plate do rows or columns explain over 20% of it.", at_most=0.2
)
# A small plate's shares are noisy, so one counts only where shuffled wells hardly ever match it.
SIGNIFICANT = 0.005


def quality_step(name: str, wells: Step, has_positives: bool) -> Step:
    return Step(
        (name,),
        "plate_quality",
        unit=name,
        tables=(PLATE_QUALITY,),
        run=partial(_check_plates, wells, has_positives),
        needs=(wells,),
        labels={"screen": name},
        checks=(HAS_CONTROLS, NO_EDGE_EFFECT, NO_POSITION_EFFECT),
    )


def _check_plates(step: Step, has_positives: bool, context: Context) -> Result:
    import pandas as pd

    from kcml_assets.plots.plates import plate_heat_maps
    from kcml_assets.profiles.quality import leading_pattern, position_effects

    measured = context.read(step, WELLS).query("measured")
    # A positive control that kills its cells has done its job.
    positives = (measured["role"] == "positive").groupby(measured["plate"], sort=False).sum()
    rows, patterns = [], []
    for plate, (wells, values) in zip(positives.index, each_plate(context, step), strict=True):
        # Controls often fill a column of their own, and their phenotypes are no effect of position.
        placed = wells[(wells["role"] == "sample") & wells["plate_row"].notna()]
        positions = placed["plate_row"].to_numpy(), placed["plate_column"].to_numpy()
        effects = position_effects(values.loc[placed.index].to_numpy(), *positions, context.seed)
        controls = {"n_negative": (wells["role"] == "negative").sum(), "n_positive": positives[plate]}
        rows.append({"plate": plate, "n_wells": len(wells), **controls, **effects})
        patterns.append(wells.assign(pattern=leading_pattern(values.to_numpy())))
    quality = pd.DataFrame(rows).reindex(columns=PLATE_QUALITY.column_names[1:])
    lacking = quality["plate"][(quality["n_negative"] == 0) | (has_positives & (quality["n_positive"] == 0))]
    measures = {
        HAS_CONTROLS: Measure(
            len(lacking),
            f"{len(lacking)} of {len(quality)} plates lack usable controls: {', '.join(lacking[:5])}. "
            "Check `controls` and the plate map.",
        ),
        NO_EDGE_EFFECT: _worst(quality, "edge"),
        NO_POSITION_EFFECT: max(
            _worst(quality, "row"), _worst(quality, "column"), key=lambda m: m.value or 0
        ),
    }
    shown = pd.concat(patterns).dropna(subset="plate_row")
    worst_first = (
        quality.set_index("plate").filter(like="_effect").max(axis=1).sort_values(ascending=False).index
    )
    label = "First principal component"
    plots = {PLATE_QUALITY: plate_heat_maps(shown, "pattern", label, worst_first)} if len(shown) else {}
    return Result({PLATE_QUALITY: quality}, measures, plots)


def _worst(quality: pd.DataFrame, kind: str) -> Measure:
    tested = quality.dropna(subset=f"{kind}_p").set_index("plate")
    if tested.empty:
        return Measure(None)
    effects = tested[f"{kind}_effect"].where(tested[f"{kind}_p"] <= SIGNIFICANT, 0)
    return Measure(
        effects.max(),
        f"a well's {kind} explains {effects.max():.0%} of the variance on plate {effects.idxmax()}. "
        "See `plate_quality` and its heat maps.",
    )
