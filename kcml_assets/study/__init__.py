"""kcml.yaml as validated models. Each section's settings have a module here."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PrivateAttr, ValidationInfo, model_validator

from kcml_assets.study.base import Name, Settings, StudyFile
from kcml_assets.study.cohorts import Cohort
from kcml_assets.study.follow_up import FollowUp, Network
from kcml_assets.study.operations import ComputeSettings, Publishing, Schedule, Upstream
from kcml_assets.study.screens import Screen
from kcml_assets.study.snapshots import DATED, snapshot_folders
from kcml_assets.study.terms import Terms
from kcml_assets.study.variants import Experiment

FUSED = "all"
RESERVED = (FUSED, "go", "sql", "warehouse", "networks", "pathways", "follow_up")


class Study(Settings):
    seed: int = Field(0, ge=0, lt=2**31)
    """Decides the sealed genes and every random draw."""
    genes: StudyFile | None = None
    """The HGNC complete set. Without it, identifiers are matched as typed."""
    terms: Terms = Terms()
    """Which terms to learn."""
    models: tuple[Literal["kcml", "joint"], ...] = ("kcml", "joint")
    """The learners to train; `[]` builds profiles only."""
    screens: dict[Name, Screen] = Field(default_factory=dict)
    """Perturbation screens, by name."""
    variants: dict[Name, Experiment] = Field(default_factory=dict)
    """Variant experiments, by name. Any two that share variants are compared."""
    networks: dict[Name, Network] = Field(default_factory=dict)
    """Interaction networks to test the predictions against, by name."""
    pathways: dict[Name, StudyFile] = Field(default_factory=dict)
    """Pathway collections, by name: each a GMT file, or a table with the columns `pathway` and `gene`."""
    cohorts: dict[Name, Cohort] = Field(default_factory=dict)
    """Patient cohorts to test gene sets in, by name."""
    follow_up: FollowUp = FollowUp()
    """Which screens and terms get a closer look."""
    compute: ComputeSettings = ComputeSettings()
    """Where heavy work runs."""
    schedule: Schedule = Schedule()
    """The regular refresh."""
    upstream: Upstream = Upstream()
    """Where `kcml fetch` downloads from."""
    publish: Publishing = Publishing()
    """What kcml.duckdb holds."""

    _folder: Path = PrivateAttr()

    @model_validator(mode="after")
    def _place_and_check_names(self, info: ValidationInfo) -> Self:
        self._folder = (info.context or {}).get("folder", Path.cwd())
        names = [*RESERVED, *(name.lower() for name in self.unit_names())]
        if clash := next((name for name in names if names.count(name) > 1), None):
            why = "is reserved" if clash in RESERVED else "is used twice"
            raise ValueError(f"the name {clash!r} {why}. Choose another")
        return self

    def unit_names(self) -> list[str]:
        """The names that begin asset keys, and so must all differ."""
        subsets = [f"{name}_{subset}" for name, screen in self.screens.items() for subset in screen.subsets]
        return [*self.screens, *subsets, *self.variants, *self.cohorts]

    @property
    def folder(self) -> Path:
        return self._folder

    @property
    def database(self) -> Path:
        return self._folder / "kcml.duckdb"

    @property
    def private(self) -> Path:
        return self._folder / ".kcml"

    def snapshot_folder(self, snapshot: str = "") -> Path:
        return self._folder / "snapshots" / snapshot

    def snapshots(self) -> list[str]:
        """Oldest first."""
        return [path.name for path in snapshot_folders(self.snapshot_folder()) if DATED.fullmatch(path.name)]

    def shown(self, path: Path) -> str:
        """A path as the user would write it in kcml.yaml."""
        return str(path.relative_to(self._folder) if path.is_relative_to(self._folder) else path)
