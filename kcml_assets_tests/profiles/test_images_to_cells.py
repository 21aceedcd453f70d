from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import timm
import torch
from PIL import Image
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from kcml_assets.compute import Compute
from kcml_assets.demo.plates import simulate_field, write_untrained_weights
from kcml_assets.errors import InputError
from kcml_assets.profiles import images_to_cells as pipeline
from kcml_assets.profiles.embedding import Embedder, crop_cells, network_input, pretrained_network
from kcml_assets.profiles.illumination import correct_illumination
from kcml_assets.profiles.nuclei import find_nuclei, typical_diameter
from kcml_assets.readers.centres import read_centres
from kcml_assets.readers.images import find_fields, read_field
from kcml_assets.readers.plate_keys import PlateKeys

CHANNELS = {"DNA": "ch5", "ER": "ch2"}
CENTRES = np.array([[60.0, 50.0], [170.0, 200.0]])


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    write_untrained_weights(path := tmp_path_factory.mktemp("weights") / "untrained.pth")
    return pipeline.Recipe(weights=path)


@pytest.fixture
def plate(tmp_path):
    random = np.random.default_rng(0)
    (folder := tmp_path / "P7" / "Images").mkdir(parents=True)
    for column in (1, 2, 3):
        for channel, radii in ((5, (10, 10)), (2, (25, 15))):
            image = Image.fromarray(simulate_field(CENTRES, radii, random))
            image.save(folder / f"r02c0{column}f01p01-ch{channel}sk1fk1fl1.tiff", compression="tiff_lzw")
    return folder


def embed(folder, recipe, name="run", channels=CHANNELS, centres=None, workers=1):
    (work := folder.parent / name).mkdir(exist_ok=True)
    fields, _ = find_fields(sorted(folder.iterdir()), channels)
    return pipeline.images_to_cells(fields, centres, recipe, Compute("cpu", workers=workers), work, work)[0]


@pytest.fixture(scope="module")
def real(data):
    fields, _ = find_fields(sorted((data / "images").glob("*.tiff")), CHANNELS)
    return read_field(fields[0]), pd.read_csv(data / "images" / "nuclei_from_outlines.csv").to_numpy()


def test_found_nuclei_match_cellprofilers(real):
    (dna, _), given = real
    far = cdist(given, found := find_nuclei(dna, typical_diameter(dna))) > 10
    matched = (~far[linear_sum_assignment(far)]).sum()
    assert matched >= 0.85 * max(len(given), len(found))


def test_an_empty_field_has_no_nuclei_and_touching_ones_are_split():
    random = np.random.default_rng(0)
    assert not len(find_nuclei(simulate_field([], (10, 10), random).astype(np.float32), 20))
    touching = np.array([[100, 100], [119, 104]])
    found = find_nuclei(simulate_field(touching, (10, 10), random).astype(np.float32), 20)
    np.testing.assert_allclose(found[found[:, 0].argsort()], touching, atol=1.5)


def test_the_pretrained_network_gives_timms_features(real):
    images, given = real
    crops = crop_cells(images / images.max(axis=(1, 2), keepdims=True), given[:3])
    plain = timm.create_model("hf-hub:timm/efficientnet_b0.ra_in1k", pretrained=True, num_classes=0).eval()
    with torch.no_grad():
        expected = np.hstack([plain(network_input(torch.tensor(crops[:, stain]))) for stain in range(2)])
    np.testing.assert_allclose(Embedder(pretrained_network(), "cpu")(crops), expected, atol=2e-3)


def test_crops_are_centred_on_x_and_y_even_at_the_border():
    images = np.arange(2 * 150 * 200, dtype=np.float32).reshape(2, 150, 200)
    crops = crop_cells(images, np.array([[190.2, 20], [0, 149]]))
    assert crops.shape == (2, 2, 128, 128)
    np.testing.assert_array_equal(crops[:, 1, 64, 64], [images[1, 20, 190], images[1, 149, 0]])


def test_illumination_is_evened_out_only_with_enough_fields(tmp_path):
    random = np.random.default_rng(0)
    for site in range(24):
        image = simulate_field(random.integers(128, size=(1, 2)), (3, 3), random, side=128)
        Image.fromarray(image).save(tmp_path / f"p_A01_s{site}_w1.png")
    fields, _ = find_fields(sorted(tmp_path.iterdir()), {"DNA": "1"})
    empty = simulate_field([], (1, 1), random, side=128)[None].astype(np.float32)

    def corner_over_middle(fields):
        image = correct_illumination(empty, pipeline.survey_plate(fields, None, Compute()).illumination)[0]
        return image[4:20, 4:20].mean() / image[56:72, 56:72].mean()

    assert corner_over_middle(fields) == pytest.approx(1, abs=0.04)
    assert corner_over_middle(fields[:3]) < 0.8


def test_stains_go_by_name_and_an_unreadable_image_costs_only_its_field(plate, recipe):
    broken = plate / "r02c02f01p01-ch2sk1fk1fl1.tiff"
    broken.write_bytes(broken.read_bytes()[:3000])
    with pytest.warns(UserWarning):
        found = embed(plate, recipe)
        reordered = embed(plate, recipe, "reordered", dict(reversed(CHANNELS.items())), workers=2)
    assert [row[:2] for row in found.left_out] == [("unreadable image", str(broken))]
    assert found.fields["n_cells"].fillna(-1).tolist() == [2, -1, 2]
    cells = pd.read_parquet(found.file)
    assert cells.filter(like="Metadata").iloc[2, :3].tolist() == ["P7", "B03", "1"]
    assert cells.filter(like="DNA_").shape == cells.filter(like="ER_").shape == (4, 1280)
    np.testing.assert_allclose(cells.filter(like="Center")[:2], CENTRES, atol=1)
    np.testing.assert_array_equal(pd.read_parquet(reordered.file).iloc[:, 5:], cells.iloc[:, 5:])


def test_an_interrupted_run_goes_on_where_it_stopped(plate, recipe, monkeypatch):
    done, whole, stop_at = [], pipeline._field, ["B03"]

    def field(shared, task):
        if task[0].well in stop_at:
            raise KeyboardInterrupt
        done.append(task[0].well)
        return whole(shared, task)

    monkeypatch.setattr(pipeline, "_field", field)
    with pytest.raises(KeyboardInterrupt):
        embed(plate, recipe)
    stop_at.clear()
    assert embed(plate, recipe).fields["n_cells"].tolist() == [2, 2, 2]
    assert done == ["B01", "B02", "B03"]


def test_given_centres_are_matched_to_their_fields(plate, recipe, tmp_path):
    text = (
        "Metadata_Well,Metadata_Site,Location_Center_X,Location_Center_Y\nb1,01,30,40\nB1,1,900,9\nC1,1,5,5\n"
    )
    (path := tmp_path / "centres.csv").write_text(text)
    centres, unmatched = read_centres(
        [path], PlateKeys(), find_fields(sorted(plate.iterdir()), CHANNELS)[0], tmp_path
    )
    found = embed(plate, recipe, centres=centres)
    assert found.fields["n_cells"].tolist() == [1, 0, 0]
    assert [row[1] for row in unmatched + found.left_out] == ["P7 C01 1", "P7 B01 1"]


def test_image_names_that_do_not_fit():
    names = [
        Path("p/r01c01f01p01-ch5.tiff"),
        Path("p/r01c01f01p01-ch2.tiff"),
        Path("p/r01c02f01p01-ch5.tiff"),
    ]
    assert find_fields(names, CHANNELS)[1] == [("field", "p A02 1", "no image of ER", 1)]
    with pytest.raises(InputError, match=r"channels are \['ch2', 'ch5'\]"):
        find_fields(names, {"DNA": "ch1"})
    with pytest.raises(InputError, match="are both DNA of plate p, well A01"):
        find_fields([*names, Path("p/r01c01f01p02-ch5.tiff")], CHANNELS)
    with pytest.raises(InputError, match="image_pattern"):
        find_fields([Path("x/B-3-dapi.tif")], CHANNELS)
    pattern = r"(?P<row>\w)-(?P<column>\d)-(?P<channel>\w+)"
    assert find_fields([Path("x/B-3-dapi.tif")], {"DNA": "DAPI"}, pattern)[0][0].key == ("x", "B03", "1")


def test_bad_weights_say_what_to_do(tmp_path):
    (path := tmp_path / "model.safetensors").write_text("<html>")
    with pytest.raises(InputError, match="set `weights`"):
        pretrained_network(path)
