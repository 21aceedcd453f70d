"""Reading kcml.yaml, with every fault in it said in one clear message."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from kcml_assets.errors import InputError
from kcml_assets.readers.files import read_text
from kcml_assets.study import Study
from kcml_assets.study.base import Settings

MAX_BYTES = 2**20
MAX_DEPTH = 20
MAX_VALUES = 100_000


class _Loader(yaml.BaseLoader):
    """Keeps every value as typed, so that the plate `00123` and the gene `NO` stay text; the models convert."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        self.values_left = getattr(self, "values_left", MAX_VALUES) - 1
        if self.values_left < 0:
            raise yaml.YAMLError(f"over the limit of {MAX_VALUES:,} values")
        # Aliases are built afresh, so that they count towards the limit.
        self.constructed_objects.pop(node, None)
        if isinstance(node, yaml.ScalarNode) and not node.style and node.value in ("", "~", "null"):
            return None
        return super().construct_object(node, deep=True)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        keys = [key.value for key, _ in node.value]
        if len(mapping) < len(keys):
            key = next(key for key, _ in reversed(node.value) if keys.count(key.value) > 1)
            raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
        # `<<` takes the keys of an anchored mapping.
        merged = mapping.pop("<<", None)
        return {**merged, **mapping} if isinstance(merged, dict) else mapping


def load_study(folder: Path, may_be_absent: Collection[str] = ()) -> Study:
    """`may_be_absent` names the keys whose files need not exist yet."""
    folder = folder.expanduser().resolve()
    file = folder / "kcml.yaml"
    if not file.is_file():
        raise InputError(f"{folder} holds no kcml.yaml. Start a study there with `kcml init`.")
    try:
        return Study.model_validate(_parse(file), context={"folder": folder, "may_be_absent": may_be_absent})
    except ValidationError as error:
        raise InputError(f"{file}: " + "\n  ".join(map(_in_words, error.errors()))) from None


def _parse(file: Path) -> Any:
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file}: over the limit of 1 MiB.")
    text = read_text(file)
    try:
        depth = 0
        for event in yaml.parse(text, _Loader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise yaml.YAMLError(f"nested past the limit of {MAX_DEPTH} levels")
        return yaml.load(text, _Loader) or {}
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        cure = " Indent with spaces, not tabs." if "'\\t'" in str(error.problem) else ""
        cure += " It has a non-breaking space: retype that." * ("\N{NO-BREAK SPACE}" in text)
        raise InputError(f"{file}{line}: {error.problem}.{cure}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{file}: {error}.") from None


def _in_words(error: ErrorDetails) -> str:
    where = ".".join(str(part) for part in error["loc"] if "[" not in str(part))
    if error["type"] == "extra_forbidden":
        key, known = str(error["loc"][-1]), list(_known_keys(Settings))
        if key in known:
            return f"unknown key {where}. It belongs in another section; check its indentation."
        close = get_close_matches(key.lower(), known, 1)
        return f"unknown key {where}." + (f" Did you mean {close[0]}?" if close else "")
    if error["type"] == "missing":
        return f"{where} is required."
    if error["type"] == "value_error":
        return f"{where}{': ' * bool(where)}{error['msg'].removeprefix('Value error, ').rstrip('.')}."
    expected = {"tuple_type": "expected a list, such as [a, b]", "model_type": "expected keys and values"}
    if error["loc"][-1:] == ("[key]",):
        return f"{where}: a name is made of letters, digits and underscores, 60 at most."
    return f"{where or 'the file'}: {expected.get(error['type'], error['msg'])}, not {str(error['input'])[:60]!r}."


def _known_keys(model: type[Settings]) -> Iterator[str]:
    yield from model.model_fields
    for child in model.__subclasses__():
        yield from _known_keys(child)
