"""Settings for where, when and how much: none of them changes a result."""

from typing import Literal
from zoneinfo import available_timezones

from pydantic import Field, field_validator

from kcml_assets.study.base import Settings


class ComputeSettings(Settings):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """`auto` uses a GPU where there is one."""
    dask: str | None = None
    """A Dask scheduler's address, such as tcp://10.0.0.5:8786."""
    workers: int | None = Field(None, ge=1, le=4096)
    """Threads to use. By default, the cores that the process is allowed."""


class Schedule(Settings):
    cron: str = Field("0 3 * * 0", pattern=r"^(@[a-z]+|([\w*/,#-]+ +){4}[\w*/,#-]+)$")
    """When `kcml ui` refreshes whatever is stale. The default is Sundays at 03:00."""
    timezone: str = "UTC"
    """The time zone of `cron`, such as Europe/London."""
    fetch: bool = False
    """Whether to look upstream for a new GO release first."""

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name not in available_timezones():
            raise ValueError(f"{name!r} is not a time zone such as Europe/London")
        return name


class Upstream(Settings):
    current: str = "https://current.geneontology.org"
    """Where the current GO release names its date."""
    releases: str = "https://release.geneontology.org"
    """Where dated GO releases are kept."""
    hgnc: str = "https://storage.googleapis.com/public-download-files/hgnc/tsv/tsv/hgnc_complete_set.txt"
    """The HGNC complete set."""


class Publishing(Settings):
    score_snapshots: int = Field(2, ge=0)
    """How many of the newest snapshots `gene_scores` holds. Older scores stay in Parquet under .kcml."""
