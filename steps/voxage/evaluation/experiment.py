"""Evaluating a folder of predictions: each system beside the baselines and its reference."""

from pathlib import Path

from voxage.base.errors import VoxageError
from voxage.base.ownership import check_replaceable, remove_own
from voxage.evaluation.baselines import Baselines
from voxage.evaluation.comparison import Comparison
from voxage.evaluation.manifest import Manifest
from voxage.evaluation.predictions import predictions_path
from voxage.evaluation.results import KIND, Result, Results
from voxage.evaluation.store import Tables, baseline_cells, read_tables, system_cells


def evaluate(manifest: Manifest, folder: Path, baselines: Baselines, seed: int) -> Results:
    """Add the baselines' predictions to `folder`, and measure them with the systems'."""
    paths = {cell: predictions_path(folder, *cell) for cell in baseline_cells(manifest)}
    check_replaceable(paths.values(), KIND)
    tables = read_tables(manifest, folder, system_cells(manifest))
    _check_speakers(tables, folder, {utterance.speaker for utterance in baselines.test})
    for condition in manifest.conditions:
        if scored := [table for cell, table in tables.items() if cell[1] == condition]:
            examples = tables.get((manifest.preferred.name, condition), scored[0])
            for name, table in baselines.predict(condition, examples).items():
                table.write(paths.pop((name, condition)))
    for unused in paths.values():
        remove_own(unused, KIND)
    tables |= read_tables(manifest, folder, baseline_cells(manifest))
    return results_of(manifest, tables, seed)


def results_of(manifest: Manifest, tables: Tables, seed: int) -> Results:
    estimates = Comparison(tables.values(), seed).estimates(manifest, tables)
    return {key: Result.of(*estimate) for key, estimate in estimates}


def _check_speakers(tables: Tables, folder: Path, test_speakers: set[str]) -> None:
    for cell, table in tables.items():
        if strangers := set(table.speaker.tolist()) - test_speakers:
            raise VoxageError(
                f"{predictions_path(folder, *cell)} has speakers that the test data lacks, such "
                f"as '{min(strangers)}'. Rerun score.py on this test data."
            )
