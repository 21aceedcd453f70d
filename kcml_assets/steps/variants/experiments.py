"""Each variant experiment's steps: its calls, and all that follows from them."""

from itertools import combinations

from kcml_assets.pipeline.step import Step
from kcml_assets.steps.screens.plates import plate_steps
from kcml_assets.steps.variants.calls import calls_from_similarities, calls_from_wells
from kcml_assets.steps.variants.cells import single_cells_step
from kcml_assets.steps.variants.views import agreement_step, allele_map_step, comparison_step
from kcml_assets.study import Study


def variant_steps(study: Study) -> list[Step]:
    steps, called = [], []
    for name, experiment in sorted(study.variants.items()):
        if experiment.similarities:
            calls = calls_from_similarities(name, experiment.similarities)
        else:
            plates = plate_steps(name, experiment, "experiment")
            calls = calls_from_wells(name, experiment, plates)
            steps.append(allele_map_step(experiment, calls))
            if plates.wells in calls.needs:
                steps.append(plates.quality)
            if plates.plates.cells and experiment.controls.negative and experiment.graph_cells:
                steps.append(single_cells_step(experiment, plates, calls))
        if experiment.known_alleles or experiment.gene_classes:
            steps.append(agreement_step(experiment, calls))
        called.append(calls)
    return [*called, *steps, *(comparison_step(first, second) for first, second in combinations(called, 2))]
