"""The plate steps as the pipeline builds them, without Dagster."""

import numpy as np
import pandas as pd
import pytest
import yaml

from kcml_assets.demo.functions import simulate_world
from kcml_assets.demo.plates import write_cells, write_images
from kcml_assets.pipeline.build import build_slot
from kcml_assets.pipeline.plan import Plan
from kcml_assets.pipeline.step import Result, Step
from kcml_assets.steps.screens.plates import plate_steps, sample_cells
from kcml_assets.steps.screens.profiles import screen_steps
from kcml_assets.steps.screens.well_matrix import load_wells
from kcml_assets.study import Study
from kcml_assets.study.plates import PlateSource
from kcml_assets.tables.common import LEFT_OUT


class Built:
    def __init__(self, study, steps):
        self.plan = Plan(study, steps)
        self.builds = {step.job: build_slot(self.plan, step, "", "test") for step in self.plan.steps}
        assert not [fault for build in self.builds.values() for fault in build.faults]
        self.warnings = {c.check for build in self.builds.values() for c in build.checks if not c.passed}

    def table(self, job, name):
        return pd.read_parquet(self.plan.store.path(self.builds[job], name))

    def plots(self):
        return {
            file.stem
            for build in self.builds.values()
            for file in self.plan.store.folder(build).glob("*.png")
        }


def build_screen(folder, screen, **settings):
    (folder / ".kcml").mkdir(exist_ok=True)
    study = Study.model_validate({"screens": {"s": screen}, **settings}, context={"folder": folder})
    (steps,) = screen_steps(study)
    return Built(study, [steps.profiles, *steps.quality])


def test_simulated_cells_become_gene_profiles_that_hold_the_phenotypes(tmp_path):
    (tmp_path / "data").mkdir()
    world, settings = simulate_world(300, 60), {"screens": {}}
    write_cells(tmp_path, world, settings)
    built = build_screen(tmp_path, settings["screens"]["imaging"])
    assert not built.warnings
    assert built.plots() >= {"wells", "plate_quality", "gene_replicates", "cell_number_correlations"}

    cells = pd.read_parquet(tmp_path / "data" / "simulated_cells")
    stored = built.table("wells", "well_profiles").query("feature == 'Cells_Area__mean'")
    expected = cells.groupby(["Metadata_Plate", "Metadata_Well"])["Cells_Area"].mean()
    np.testing.assert_allclose(
        stored.set_index(["plate", "well"])["value"].loc[expected.index], expected, atol=1e-5
    )

    profiles = built.table("profiles", "gene_profiles").pivot(index="gene", columns="feature", values="value")
    assert profiles.index.tolist() == world.genes
    assert "mitotic__share" in profiles
    seen, unseen = (profiles[world.truth[term]].mean().abs().max() for term in (5, 0))
    assert seen > 0.6 > 0.4 > unseen
    assert built.table("profiles", "screen_genes")["plate"].unique().tolist() == ["plate_1a"]


def test_the_checks_find_a_bad_screen_and_what_is_dropped_is_listed(tmp_path):
    random = np.random.default_rng(0)
    rows, columns = np.tile(np.divmod(np.arange(384), 24), 2)
    edge = np.isin(rows, (0, 15)) | np.isin(columns, (0, 23))
    wells = pd.DataFrame(random.normal(size=(768, 5)) + 3 * edge[:, None]).add_prefix("feature_")
    wells["plate"], wells["well"] = (
        np.repeat(["p1", "p2"], 384),
        [f"r{r + 1}c{c + 1}" for r, c in zip(rows, columns, strict=True)],
    )
    wells["gene"] = [f"G{n}" for _ in range(2) for n in random.permutation(384)]
    wells["cell_count"], wells["flat"] = (
        np.where(wells["gene"] == "G7", 3, random.integers(200, 400, 768)),
        1.5,
    )
    wells.loc[wells["gene"].eq("G8").idxmax(), "gene"] = "'G8'"
    wells.loc[wells["gene"].eq("G9").idxmax(), "gene"] = "neg"
    wells.to_csv(tmp_path / "wells.csv", index=False)
    built = build_screen(tmp_path, {"wells": "wells.csv", "controls": ["neg"]})
    assert built.warnings == {"controls_present", "edge_effect", "position_effect", "percent_replicating"}
    assert built.table("genes", "gene_wells").set_index("perturbation")["n_wells"]["'G8'"] == 2
    left_out = pd.concat(built.table(job, "left_out") for job in ("wells", "genes", "profiles"))
    assert left_out.groupby("kind")["item"].agg(sorted)[["gene", "feature"]].tolist() == [
        ["G7"],
        ["cell_count", "flat"],
    ]
    assert len(built.table("wells", "well_profiles")) == 768 * 7


def test_an_experiment_of_images_gives_well_means_and_single_cells(tmp_path):
    for name in ("data", ".kcml"):
        (tmp_path / name).mkdir()
    write_images(tmp_path, None, settings := {})
    del settings["variants"]["microscope"]["graph_cells"]
    (tmp_path / "data" / "simulated_images" / "simulated_B02_s1_w1.tif").write_text("not an image")
    source = PlateSource.model_validate(settings["variants"]["microscope"], context={"folder": tmp_path})
    steps, seen = plate_steps("e", source, "experiment"), {}

    def read(context):
        seen["wells"], seen["values"] = load_wells(context, steps.wells)
        features, batches = sample_cells(context, steps, {("simulated_images", "B03"): "one"}, 10)
        seen["cells"] = pd.DataFrame(np.vstack([cells for _, cells in batches]), columns=features)
        return Result({})

    reader = Step(("e",), "read", "e", (LEFT_OUT,), read, needs=(steps.wells, steps.plates.cells))
    built = Built(Study.model_validate({}, context={"folder": tmp_path}), [reader, steps.quality])
    assert built.warnings == {"images_readable"}
    assert built.table("images", "illumination")["corrected"].all()
    assert built.table("wells", "wells").query("not measured")["well"].tolist() == ["B02"]
    assert seen["values"].shape == (23, 1280)
    assert seen["wells"]["cell_count"].eq(2).all()
    np.testing.assert_allclose(seen["values"].iloc[0], seen["cells"].mean(), rtol=1e-5, atol=1e-10)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{images: f}", "name each stain's channel"),
        ("{images: f, channels: {ER: ch2}}", "nuclei_channel"),
        ("{wells: f, states: [mitotic]}", "`states` applies only with `cells`"),
        ("{cells: f, statistics: [ks]}", "need negative `controls`"),
        ("{cells: f, statistics: [average]}", "not one of mean"),
        ("{cells: f, wells: f}", "only one of"),
        ("{images: f, channels: {DNA: ch5}, weights: .}", "holds no"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, text, message):
    (tmp_path / "f").touch()
    with pytest.raises(ValueError, match=message):
        PlateSource.model_validate(yaml.safe_load(text), context={"folder": tmp_path})
