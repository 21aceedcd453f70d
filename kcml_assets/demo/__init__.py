"""A simulated study that exercises every asset. No gene, term or patient in it is real."""

from pathlib import Path
from typing import Any

import yaml

from kcml_assets.demo.follow_up import write_follow_up
from kcml_assets.demo.functions import simulate_world, write_screens, write_snapshots
from kcml_assets.demo.plates import write_cells, write_images
from kcml_assets.demo.variants import write_variants
from kcml_assets.errors import InputError

HEADER = "# A simulated study, written by `kcml demo`. No gene, term, variant or patient in it is real.\n"


def write_demo(folder: Path) -> Path:
    """Write the study, unless it is already there. Any other content of the folder is refused."""
    file = folder / "kcml.yaml"
    if file.is_file() and file.read_text(encoding="utf-8").startswith(HEADER):
        return folder
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give the demo a folder of its own.")
    (folder / "data").mkdir(parents=True, exist_ok=True)
    world = simulate_world()
    settings: dict[str, Any] = {"seed": 0}
    # Each writes its files under data/, and adds its part to the settings.
    for write in (
        write_snapshots,
        write_screens,
        write_cells,
        write_follow_up,
        write_variants,
        write_images,
    ):
        write(folder, world, settings)
    file.write_text(HEADER + yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
    return folder
