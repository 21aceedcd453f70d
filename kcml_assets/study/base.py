"""What every section of kcml.yaml is built from."""

import glob
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    ValidationInfo,
    model_validator,
)


class Settings(BaseModel):
    """A section of kcml.yaml. A field's docstring is its entry in the reference."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, use_attribute_docstrings=True
    )

    # The key that a bare value stands for, as `sirna: library.tsv` does for `sirna: {library: library.tsv}`.
    short_for: ClassVar[str | None] = None

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        """A key with nothing after it has its default."""
        if cls.short_for and isinstance(given, str | Path | list | tuple):
            return {cls.short_for: given}
        if isinstance(given, dict):
            return {
                key: value for key, value in given.items() if value is not None or key not in cls.model_fields
            }
        return {} if given is None else given


def study_path(path: Path, info: ValidationInfo) -> Path:
    """Paths are absolute or relative to the study."""
    folder: Path = (info.context or {}).get("folder", Path.cwd())
    return folder / path.expanduser()


def _existing(path: Path, info: ValidationInfo) -> Path:
    if not path.is_file() and info.field_name not in (info.context or {}).get("may_be_absent", ()):
        raise ValueError(f"there is no file {path}")
    return path


def _matching(patterns: Any, info: ValidationInfo) -> list[Path]:
    found: set[Path] = set()
    for pattern in patterns if isinstance(patterns, list | tuple) else [patterns]:
        path = study_path(Path(str(pattern)), info)
        # Unlike Path.glob this takes absolute patterns; and brackets in the study's own folder name are not one.
        wanted, folder = str(Path(str(pattern)).expanduser()), study_path(Path(), info)
        names = glob.glob(wanted, root_dir=folder, recursive=True)  # noqa: PTH207
        matches = [path] if path.is_file() else [study_path(Path(name), info) for name in names]
        if not matches:
            raise ValueError(f"no file matches {path}")
        found.update(matches)
    return sorted(found)


StudyFile = Annotated[Path, AfterValidator(study_path), AfterValidator(_existing)]
# One path, a pattern such as cells/*.parquet, or a list of either.
StudyFiles = Annotated[tuple[Path, ...], BeforeValidator(_matching)]
# One value, or a list of them.
Words = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]
# Names become parts of asset keys and of folder names.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_]*$", max_length=60)]
