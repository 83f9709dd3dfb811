"""Pooling runs of one experiment, such as those with different seeds."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from voxage.base.errors import VoxageError
from voxage.evaluation.bootstrap import draw_counts
from voxage.evaluation.comparison import Comparison
from voxage.evaluation.manifest import MANIFEST_NAME, Manifest
from voxage.evaluation.measure import Estimate
from voxage.evaluation.predictions import WHOLE
from voxage.evaluation.results import Key, Result, Results
from voxage.evaluation.store import Tables, baseline_cells, read_tables, system_cells


@dataclass(frozen=True)
class Pooled:
    """`results` holds the means over the runs, of whatever every run measured.

    `manifest` is the first run's, and `values` has each run's own value.
    """

    manifest: Manifest
    results: Results
    values: dict[Key, list[float]]
    runs: int


def pool(
    runs: Sequence[Path], conditions: Collection[str] | None, reference: str | None, seed: int
) -> Pooled:
    """Each resample draws the speakers once for all runs, and draws the runs too.

    So a speaker who is in several runs' test sets counts as one, and a difference that only some
    seeds show is not taken for clear.
    """
    folders = [_predictions_folder(run) for run in runs]
    manifests = [Manifest.read(folder / MANIFEST_NAME).against(reference) for folder in folders]
    _check_alike(runs, folders, manifests)
    read = [_read(*each, conditions) for each in zip(manifests, folders, strict=True)]
    comparison = Comparison(chain.from_iterable(tables.values() for tables in read), seed)
    found: dict[Key, list[Estimate]] = defaultdict(list)
    for manifest, tables in zip(manifests, read, strict=True):
        for key, estimate in comparison.estimates(manifest, tables):
            found[key].append(estimate)

    weights = draw_counts(len(runs), seed + 1) / len(runs)
    results, values = {}, {}
    for key, estimates in found.items():
        if len(estimates) == len(runs):
            stacked = np.stack([each.values for each in estimates])
            examples = round(np.mean([each.examples for each in estimates]))
            results[key] = Result.of((weights * stacked).sum(axis=0), examples)
            values[key] = stacked[:, 0].tolist()
    return Pooled(manifests[0], results, values, len(runs))


def _predictions_folder(run: Path) -> Path:
    for folder in (run, run / "predictions", run / "exp" / "predictions"):
        if (folder / MANIFEST_NAME).is_file():
            return folder
    raise VoxageError(
        f"{run} holds no predictions. Give a finished work directory, or a folder of results."
    )


def _read(manifest: Manifest, folder: Path, conditions: Collection[str] | None) -> Tables:
    cells = [*system_cells(manifest), *baseline_cells(manifest)]
    wanted = [WHOLE, *(manifest.conditions if conditions is None else conditions)]
    return read_tables(manifest, folder, [cell for cell in cells if cell[1] in wanted])


def _check_alike(runs: Sequence[Path], folders: list[Path], manifests: list[Manifest]) -> None:
    def described(manifest: Manifest) -> dict[str, str]:
        return {
            "test corpus": manifest.corpus_label,
            "training corpus": manifest.trained_on or manifest.corpus_label,
            "set of age groups": ", ".join(manifest.groups.names),
            "kind of test": "cross-validation" if manifest.nested_folds else "a test set",
        }

    first = described(manifests[0])
    seen: dict[str | Path, Path] = {}
    for run, folder, manifest in zip(runs, folders, manifests, strict=True):
        for aspect, value in described(manifest).items():
            if value != first[aspect]:
                raise VoxageError(
                    f"{run} has another {aspect} ({value}) than {runs[0]} ({first[aspect]}). "
                    "Pool only runs of one experiment."
                )
        identity = manifest.fingerprint or folder.resolve()
        if identity in seen:
            raise VoxageError(
                f"{run} is the same run as {seen[identity]}. Give each its own --set seed=N."
            )
        seen[identity] = run
