"""The layers that settings come from: files, the files that they extend, and overrides."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from voxage.base.configuration.merge import merge
from voxage.base.configuration.parse import parse_yaml
from voxage.base.configuration.validate import KeyPath, Model, unknown_key, validate
from voxage.base.errors import VoxageError, suggestion
from voxage.base.locate import locate

MAX_FILE_BYTES = 1 << 20


@dataclass(frozen=True)
class Layer:
    """What one file or one --set says, and on which line a file says it."""

    origin: str
    values: dict[str, Any]
    lines: dict[KeyPath, int] = field(default_factory=dict)


def read_layers(
    files: Sequence[Path], overrides: Sequence[str] = (), search: Sequence[Path] = ()
) -> list[Layer]:
    """Return the layers from the lowest up, or list every one that cannot be read.

    A file that another extends is looked for beside that one, then in the folders of `search`,
    and last in the shared conf folder. `search` defaults to the conf folder of the running
    recipe or, for a step that is run by hand, of the current folder.
    """
    search = search or [Path(os.environ.get("VOXAGE_RECIPE", "."), "conf")]
    layers, problems = [], []
    sources: list[Path | str] = [*map(Path, files), *overrides]
    for source in sources:
        try:
            if isinstance(source, Path):
                layers += _read_file(source, search, ())
            else:
                layers.append(_override(source))
        except VoxageError as error:
            problems.append(str(error))
    if problems:
        raise VoxageError("\n".join(problems))
    return layers


def flatten(layers: Iterable[Layer]) -> dict[str, Any]:
    return reduce(merge, (layer.values for layer in layers), {})


def resolve(model_class: type[Model], layers: Sequence[Layer]) -> Model:
    """Validate the merged layers. A problem is traced to the last layer that set its key."""

    def place_of(path: KeyPath) -> str | None:
        keys = next((path[:n] for n, key in enumerate(path) if isinstance(key, int)), path)
        for layer in reversed(layers):
            if keys in _entries(layer.values):
                line = layer.lines.get(keys)
                return f"{layer.origin}, line {line}" if line else layer.origin
        return None

    # Merging drops a null, so the validation would never see that its key is misspelt.
    misspelt = [
        (path, problem)
        for layer in layers
        for path, value in _entries(layer.values).items()
        if value is None and (problem := unknown_key(model_class, path))
    ]
    return validate(model_class, flatten(layers), "this run", place_of=place_of, found=misspelt)


def override_key(text: str) -> tuple[str, ...]:
    """Return the key path of `key.path=value`."""
    key, equals, _ = text.partition("=")
    path = tuple(part.strip() for part in key.split("."))
    if not equals or not all(path):
        raise VoxageError(f"--set {text}: write key.path=value, such as ubm.components=64.")
    return path


def _override(text: str) -> Layer:
    path, origin = override_key(text), f"--set {text}"
    written = text.partition("=")[2].strip()
    if not written:
        raise VoxageError(f"{origin}: give a value, or null to remove the key.")
    value, _ = parse_yaml(written, origin)
    return Layer(origin, reduce(lambda inner, key: {key: inner}, reversed(path), value))


def _read_file(path: Path, search: Sequence[Path], extended_by: tuple[Path, ...]) -> list[Layer]:
    if path.resolve() in extended_by:
        raise VoxageError(f"{path}: extends itself, directly or through another file.")
    try:
        with path.open("rb") as file:
            source = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise VoxageError(f"{path}: cannot read these settings: {error.strerror}.") from None
    if len(source) > MAX_FILE_BYTES:
        raise VoxageError(f"{path}: is larger than 1 MiB, so it is not a file of settings.")
    # Text pasted from a web page has no-break spaces, which look right and are not YAML's.
    values, lines = parse_yaml(source.replace("\N{NO-BREAK SPACE}".encode(), b" "), str(path))
    if not isinstance(values, dict):
        raise VoxageError(f"{path}: should hold `key: value` lines, with a space after the colon.")

    parents = values.pop("extends", None) or []
    layers = []
    for name in parents if isinstance(parents, list) else [parents]:
        parent = _find_parent(str(name), path, search, lines.get(("extends",), 1))
        layers += _read_file(parent, search, (*extended_by, path.resolve()))
    return [*layers, Layer(str(path), values, lines)]


def _find_parent(name: str, child: Path, search: Sequence[Path], line: int) -> Path:
    folders = (child.parent, *search, locate("conf"))
    for folder in folders:
        # A file may extend the shared file of its own name.
        candidate = folder / Path(name).expanduser()
        if candidate.is_file() and not candidate.samefile(child):
            return candidate
    known = {path.name for folder in folders for path in folder.glob("*.yaml")} - {child.name}
    raise VoxageError(
        f"{child}, line {line}: extends '{name}', which is neither beside it nor in "
        f"{' or '.join(map(str, folders[1:]))}. {suggestion(name, known)}"
    )


def _entries(values: dict[str, Any], path: KeyPath = ()) -> dict[KeyPath, Any]:
    entries = {}
    for key, value in values.items():
        entries[*path, key] = value
        if isinstance(value, dict):
            entries |= _entries(value, (*path, key))
    return entries
