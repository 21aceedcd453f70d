"""The step that looks at an experiment's single cells: the seven neighbour classes, and a UMAP per gene."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from kcml_assets.pipeline.step import Result, Step
from kcml_assets.steps.screens.plates import PlateSteps, sample_cells
from kcml_assets.steps.variants.wells import allele_layout
from kcml_assets.study.variants import Experiment
from kcml_assets.tables.common import LEFT_OUT
from kcml_assets.tables.plates import WELLS
from kcml_assets.tables.variant_views import VIP_CELL_CLASSES, VIP_CELL_MAP
from kcml_assets.tables.variants import VIP_CALLS

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from kcml_assets.pipeline.context import Context
    from kcml_assets.vip.cells import Population
    from kcml_assets.vip.wells import Wells

# Half fit the spherizing, and so outnumber a network's 6,400 features.
FEWEST_CONTROL_CELLS_DRAWN = 20_000
VALUES_AT_ONCE = 2**28


def single_cells_step(experiment: Experiment, plates: PlateSteps, calls: Step) -> Step:
    assert plates.plates.cells is not None
    return Step(
        calls.prefix,
        "single_cells",
        unit=calls.unit,
        tables=(VIP_CELL_CLASSES, VIP_CELL_MAP, LEFT_OUT),
        run=partial(_look_at_cells, experiment, plates, calls),
        needs=(calls, plates.wells, plates.plates.cells),
        labels=calls.labels,
        settings=experiment.model_dump(include={"standardize", "epsilon", "graph_cells"}),
    )


def _look_at_cells(experiment: Experiment, plates: PlateSteps, calls: Step, context: Context) -> Result:
    import numpy as np
    import pandas as pd

    from kcml_assets.plots.variant_views import cell_umaps, cell_venns
    from kcml_assets.vip.cells import CELLS_MAPPED_AN_ALLELE, CLASSES, population, spherize_controls
    from kcml_assets.vip.clean import clean_wells
    from kcml_assets.vip.normalize import Recipe
    from kcml_assets.vip.pairing import CONTROLS
    from kcml_assets.vip.wells import Wells

    wells, seed = allele_layout(context.read(plates.wells, WELLS).query("excluded.isna()")), context.seed
    n_controls = max(2 * experiment.graph_cells, FEWEST_CONTROL_CELLS_DRAWN)
    controls, features = _draw(context, plates, wells[wells["control"]].assign(allele=CONTROLS), n_controls)
    controls, kept, left_out = clean_wells(controls, features, standardize=True)
    recipe = Recipe(standardize=experiment.standardize, epsilon=experiment.epsilon)
    normalizer, held_out = spherize_controls(controls, recipe, seed)
    control = population(controls, held_out[: experiment.graph_cells], normalizer, seed)
    typical = np.median(controls.values, axis=0)

    pairs = context.read(calls, VIP_CALLS, ["gene", "reference", "variant"])
    pairs = pairs.sort_values(list(pairs.columns), ignore_index=True)
    counts: list[np.ndarray] = []
    maps: list[pd.DataFrame] = []
    samples: dict[str, dict[str, np.ndarray]] = {}
    for batch in _batches(pairs, VALUES_AT_ONCE // (2 * experiment.graph_cells * len(features))):
        wanted = wells[wells["allele"].isin([*batch["reference"], *batch["variant"]])]
        cells = _draw(context, plates, wanted, experiment.graph_cells)[0]
        values = cells.values[:, features.isin(kept)]
        cells = Wells(cells.layout, np.where(np.isnan(values), typical, values))
        drawn = {name: population(cells, rows, normalizer, seed) for name, rows in cells.alleles.items()}
        tasks = [(drawn[pair.reference], drawn[pair.variant]) for pair in batch.itertuples()]
        counts += context.compute.map(_count, control, tasks, "Cell graphs")
        for pair in batch.itertuples():
            sample = samples.setdefault(pair.gene, {CONTROLS: control.values[:CELLS_MAPPED_AN_ALLELE]})
            sample |= {
                a: drawn[a].values[:CELLS_MAPPED_AN_ALLELE].copy() for a in (pair.reference, pair.variant)
            }
        waiting = set(pairs["gene"][batch.index[-1] + 1 :])
        whole = [(gene, samples.pop(gene)) for gene in list(samples) if gene not in waiting]
        maps += context.compute.map(_map, seed, whole, "Cell maps")

    classes = pairs.merge(pd.DataFrame({"cell_class": CLASSES}), how="cross").assign(
        n_cells=np.concatenate(counts)
    )
    cell_map = pd.concat(maps, ignore_index=True)
    return Result(
        {
            VIP_CELL_CLASSES: classes,
            VIP_CELL_MAP: cell_map,
            LEFT_OUT: left_out.replace({"kind": {"well": "cell"}}),
        },
        plots={VIP_CELL_CLASSES: cell_venns(classes), VIP_CELL_MAP: cell_umaps(cell_map)},
    )


def _batches(pairs: pd.DataFrame, size: int) -> Iterator[pd.DataFrame]:
    """As many variants as fit in memory with their references; each batch is one pass over the cell files."""
    size = max(size, 1)
    for start in range(0, len(pairs), size):
        yield pairs[start : start + size]


def _draw(context: Context, plates: PlateSteps, wells: pd.DataFrame, each: int) -> tuple[Wells, pd.Index]:
    """`each` random cells of each allele in `wells`, and the features' names."""
    import numpy as np
    import pandas as pd

    from kcml_assets.vip.wells import Wells

    groups = wells.set_index(["plate", "well"])["allele"].to_dict()
    features, batches = sample_cells(context, plates, groups, each)
    layouts, values = zip(*batches, strict=True)
    layout = pd.concat(layouts, ignore_index=True).rename(columns={"group": "allele"})
    cells = Wells(layout.assign(control=wells["control"].all()), np.vstack(values, dtype=np.float32))
    return cells, pd.Index(features)


def _count(control: Population, pair: tuple[Population, Population]) -> np.ndarray:
    from kcml_assets.vip.cells import class_counts

    return class_counts(*pair, control)


def _map(seed: int, gene: tuple[str, dict[str, np.ndarray]]) -> pd.DataFrame:
    from kcml_assets.vip.cells import gene_map

    return gene_map(gene[1], seed).assign(gene=gene[0])
