"""Cell embedding beside a plain timm loop, and found nuclei beside CellProfiler's, on a real field."""

import time

import numpy as np
import pandas as pd
import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from benchmarks.harness import DATA, timed, write_page
from kcml_assets.compute import Compute
from kcml_assets.profiles.embedding import Embedder, crop_cells, network_input, pretrained_network
from kcml_assets.profiles.images_to_cells import survey_plate
from kcml_assets.profiles.nuclei import find_nuclei
from kcml_assets.readers.images import find_fields, read_field

CHANNELS = {"AGP": "ch3", "DNA": "ch5", "ER": "ch2", "Mito": "ch4", "RNA": "ch6"}
PLAIN_BATCHES = {"cpu": (32, 64), "cuda": (64, 256)}
MATCH_PIXELS = 10


def plain_loop(network: torch.nn.Module, crops: np.ndarray, size: int, device: str) -> np.ndarray:
    with torch.inference_mode():
        batches = torch.from_numpy(crops).flatten(0, 1).split(size)
        features = [network(network_input(batch.to(device))).cpu() for batch in batches]
    return torch.cat(features).reshape(len(crops), -1).numpy()


def beside_plain_loop(crops: np.ndarray, device: str) -> list[dict]:
    # A GPU needs more cells than one field has, and works while the CPU's clock stands still.
    crops, clock = (
        (crops, time.process_time) if device == "cpu" else (np.vstack([crops] * 50), time.perf_counter)
    )
    network, embed = pretrained_network().to(device), Embedder(pretrained_network(), device)
    embed(crops[:8])
    seconds, features = timed(lambda: embed(crops), clock)
    rows = []
    for size in PLAIN_BATCHES[device]:
        plain_loop(network, crops[:2], size, device)
        plain, expected = timed(lambda: plain_loop(network, crops, size, device), clock)  # noqa: B023
        cosine = torch.cosine_similarity(torch.from_numpy(features), torch.from_numpy(expected))
        rows.append(
            {
                "Device": device,
                "Plain batch": size,
                "Plain, cells/s": len(crops) / plain,
                "Ours, cells/s": len(crops) / seconds,
                "Times as fast": plain / seconds,
                "Lowest cosine": f"{cosine.min():.6f}",
            }
        )
    return rows


def main() -> None:
    torch.set_num_threads(1)
    fields, _ = find_fields(sorted((DATA / "images").glob("*.tiff")), CHANNELS)
    images, survey = read_field(fields[0]), survey_plate(fields, "DNA", Compute(workers=1))
    given = pd.read_csv(DATA / "images" / "nuclei_from_outlines.csv").to_numpy()
    found = find_nuclei(images[list(CHANNELS).index("DNA")], survey.nucleus_diameter)
    distances = cdist(given, found)
    matched = int((distances[linear_sum_assignment(distances > MATCH_PIXELS)] <= MATCH_PIXELS).sum())
    crops = crop_cells((images / survey.white[:, None, None]).clip(0, 1), given)
    devices = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
    write_page(
        "embedding",
        "Images to cells",
        f"One real Cell Painting field (Way lab): {len(given)} cells, {len(CHANNELS)} stains each.",
        "## Embedding",
        "The plain loop runs timm's pretrained EfficientNet-B0 in single precision on batches of images. "
        "Both sides include scaling the crops. The CPU figures are for one thread, in CPU seconds."
        + ("" if "cuda" in devices else " There was no GPU, so that path is not measured."),
        pd.DataFrame([row for device in devices for row in beside_plain_loop(crops, device)]),
        "## Nuclei",
        f"With default settings, {len(found)} nuclei are found. They match {matched} of CellProfiler's "
        f"{len(given)} ({matched / len(given):.0%}) one to one within {MATCH_PIXELS} pixels, "
        f"where a nucleus is {survey.nucleus_diameter:.0f} pixels across.",
    )


if __name__ == "__main__":
    main()
