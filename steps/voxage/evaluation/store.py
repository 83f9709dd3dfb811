"""A folder of predictions: a manifest, and a table for each system and condition."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from voxage.base.errors import VoxageError
from voxage.base.fingerprint import file_digest
from voxage.base.ownership import check_replaceable, is_changed, is_own, remove_own, set_aside
from voxage.evaluation.manifest import MANIFEST_NAME, Manifest
from voxage.evaluation.predictions import WHOLE, Predictions, predictions_path
from voxage.evaluation.results import BASELINES, KIND

Cell = tuple[str, str]  # a system and a condition
Tables = dict[Cell, Predictions]


def check_writable(folder: Path, systems: Iterable[str], conditions: Collection[str]) -> None:
    """Call this before predicting, so that no work is lost to a file that is in the way."""
    paths = [predictions_path(folder, name, each) for name in systems for each in conditions]
    if is_changed(folder / MANIFEST_NAME, KIND):
        set_aside(folder / MANIFEST_NAME)
    check_replaceable([folder / MANIFEST_NAME, *paths], KIND)


def is_current(folder: Path, fingerprint: str) -> bool:
    with suppress(VoxageError):
        manifest = Manifest.read(folder / MANIFEST_NAME)
        files = [predictions_path(folder, *cell) for cell in system_cells(manifest)]
        return manifest.fingerprint == fingerprint and all(is_own(each, KIND) for each in files)
    return False


def write_predictions(folder: Path, manifest: Manifest, tables: Mapping[Cell, Predictions]) -> None:
    """The manifest goes last: without it, the folder is not taken for finished."""
    paths = {predictions_path(folder, *cell): table for cell, table in tables.items()}
    check_replaceable([folder / MANIFEST_NAME, *paths], KIND)
    with suppress(VoxageError):
        earlier = Manifest.read(folder / MANIFEST_NAME)
        for path in [folder / MANIFEST_NAME, *prediction_files(earlier, folder)]:
            remove_own(path, KIND)
    for path, table in paths.items():
        table.write(path)
    manifest.write(folder / MANIFEST_NAME)


def system_cells(manifest: Manifest) -> list[Cell]:
    return [
        (system.name, condition)
        for condition in manifest.conditions
        for system in manifest.systems
        if condition in system.all_conditions
    ]


def baseline_cells(manifest: Manifest) -> list[Cell]:
    """Those that may have a file. A baseline that does not apply has none."""
    return [(name, condition) for condition in manifest.conditions for name in BASELINES]


def prediction_files(manifest: Manifest, folder: Path) -> list[Path]:
    cells = [*system_cells(manifest), *baseline_cells(manifest)]
    return [predictions_path(folder, *cell) for cell in cells]


def read_tables(manifest: Manifest, folder: Path, cells: Iterable[Cell]) -> Tables:
    """Systems that share their heads for short audio have equal files, and get one object."""
    tables, by_content = {}, {}
    for name, condition in cells:
        path = predictions_path(folder, name, condition)
        if name in BASELINES and not path.is_file():
            continue
        content = condition, file_digest(path) if path.is_file() else None
        if content not in by_content:
            by_content[content] = Predictions.read(path, manifest.groups.names)
        if len(by_content[content].id):
            tables[name, condition] = by_content[content]
        elif condition == WHOLE:
            raise VoxageError(f"{path} has no rows. Rerun score.py.")
    return tables
