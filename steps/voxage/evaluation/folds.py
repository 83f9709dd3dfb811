"""Joining the outer folds of nested cross-validation into one experiment."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from voxage.backend.metrics import ratio
from voxage.base.errors import VoxageError
from voxage.base.tsv import format_tsv
from voxage.evaluation.bootstrap import interval
from voxage.evaluation.comparison import Comparison
from voxage.evaluation.manifest import Manifest, SetSize, SystemInfo
from voxage.evaluation.predictions import WHOLE, Predictions
from voxage.evaluation.results import ALL, SELECTED, Key
from voxage.evaluation.store import Tables, baseline_cells, read_tables, system_cells

ENDS = ("", "_low", "_high")
TOO_LARGE = "some outer folds have too few examples for it"


def join_folds(
    folds: Mapping[str, tuple[Manifest, Path]],
    trained: Manifest | None,
    reference: str | None,
    skipped: int,
    fingerprint: str,
) -> tuple[Manifest, Tables]:
    """`folds` maps names such as 1.3, the draw and the fold, to their folders of predictions.

    The best of many systems' errors is too low, by the luck that made it the best. So where there
    is a choice, the system SELECTED gives each fold's own choice, made without its speakers.
    """
    manifests = [manifest for manifest, _ in folds.values()]
    parts = [_read_fold(name, *each) for name, each in folds.items()]
    tables = {
        cell: Predictions.stacked([part[cell] for part in parts if cell in part])
        for cell in dict.fromkeys(cell for part in parts for cell in part)
        if all((cell[0], WHOLE) in part for part in parts)
    }
    described = trained or _untuned(manifests[0])
    timed = {each.name: each for each in manifests[0].systems}
    systems = [
        replace(each, reduce_ms=timed[each.name].reduce_ms, score_ms=timed[each.name].score_ms)
        for each in described.systems
        if (each.name, WHOLE) in tables
    ]
    if not systems:
        raise VoxageError("No system can be trained in every outer fold. Lower `dimensions`.")
    setup = list(described.setup)
    if len(described.systems) > 1:
        choices = ", ".join(manifest.preferred.name for manifest in manifests)
        setup.append(("Preferred in each outer fold", choices))
        setup += [("Preferred on all speakers", described.preferred.name)] * bool(trained)
        systems = [replace(each, preferred=False) for each in systems]
        systems.append(SystemInfo(name=SELECTED, reference=systems[0].name, preferred=True))
    names = [each.name for each in systems]
    tables = {cell: table for cell, table in tables.items() if cell[0] in names}

    whole = tables[names[0], WHOLE]
    lost = [(each.name, TOO_LARGE) for each in described.systems if each.name not in names]
    manifest = replace(
        described,
        systems=[replace(each, conditions=_conditions(tables, each.name)) for each in systems],
        example=manifests[0].example,
        sets={"train": SetSize(speakers=len(set(whole.speaker)), examples=len(set(whole.id)))},
        skipped_recordings=described.skipped_recordings if trained else {"train": skipped},
        skipped_cells=described.skipped_cells + lost,
        setup=setup,
        nested_folds=len({name.partition(".")[2] for name in folds}),
        fingerprint=fingerprint,
    )
    return manifest.against(reference), tables


def _read_fold(fold: str, manifest: Manifest, folder: Path) -> Tables:
    tables = {
        cell: replace(table, fold=np.full(len(table.id), fold))
        for cell, table in read_tables(manifest, folder, system_cells(manifest)).items()
    }
    chosen = manifest.preferred.name
    return tables | {(SELECTED, c): table for (name, c), table in tables.items() if name == chosen}


def _conditions(tables: Tables, system: str) -> list[str]:
    return [condition for name, condition in tables if name == system and condition != WHOLE]


def _untuned(manifest: Manifest) -> Manifest:
    """One fold's description of the systems, less what holds for that fold alone."""
    systems = [replace(each, cv_mae=None, cv_eer=None, settings="") for each in manifest.systems]
    return replace(manifest, systems=systems)


def summary_tsv(manifest: Manifest, folder: Path, seed: int) -> str:
    """Each system's MAE, its change in percent from the first system's, and its mean EER."""
    cells = [*system_cells(manifest), *baseline_cells(manifest)]
    tables = read_tables(manifest, folder, [cell for cell in cells if cell[1] == WHOLE])
    estimates = dict(Comparison(tables.values(), seed).estimates(manifest, tables))
    by_gender = any(system.gender_dependent for system in manifest.systems)
    rows, first = [], None
    for name, _ in tables:
        figures: dict[str, np.ndarray] = {}
        if mae := estimates.get(Key(name, WHOLE, ALL, "mae")):
            first = mae.values if first is None else first
            figures |= {"mae": mae.values, "change": 100 * (ratio(mae.values, first) - 1)}
        if eer := estimates.get(Key(name, WHOLE, ALL, "gender_" * by_gender + "mean_eer")):
            figures["eer"] = 100 * eer.values
        row: dict[str, object] = {"system": name, "corpus": manifest.corpus_label}
        for figure, values in figures.items():
            for suffix, value in zip(ENDS, (values[0], *interval(values)), strict=True):
                row[figure + suffix] = None if value is None else round(float(value), 2)
        rows.append(row)
    mae_columns, eer_columns = (
        [figure + suffix for figure in figures for suffix in ENDS]
        for figures in (["mae", "change"], ["eer"])
    )
    return format_tsv(["system", *mae_columns, "corpus", *eer_columns], rows)
