"""One system's predictions under one condition, and their file."""

from collections.abc import Sequence
from dataclasses import MISSING, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from voxage.base.errors import VoxageError
from voxage.base.tsv import read_columns, write_tsv

WHOLE = "whole"
INFERRED_GENDER = "inferred_gender"
UTTERANCES = "utterances"
CROPS = "crops"
CONDITIONS = (WHOLE, INFERRED_GENDER, UTTERANCES, CROPS)

AGE_COLUMNS = ("predicted_age", "age_low", "age_high")


def predictions_path(folder: Path, system: str, condition: str = WHOLE) -> Path:
    return (folder if condition == WHOLE else folder / condition) / f"{system}.tsv"


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Arrays with one row per example. The fields of a head that the system lacks are None.

    `group` and `predicted_group` are indices into `group_names`; the file holds the names.
    `probabilities` and `scores` are (n, groups), and a group that has no classifier scores NaN.
    An unknown gender is an empty string.
    """

    group_names: Sequence[str]
    id: np.ndarray
    speaker: np.ndarray
    gender: np.ndarray
    age: np.ndarray
    group: np.ndarray
    speech_seconds: np.ndarray
    predicted_age: np.ndarray | None = None
    age_low: np.ndarray | None = None
    age_high: np.ndarray | None = None
    predicted_group: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    scores: np.ndarray | None = None
    predicted_gender: np.ndarray | None = None
    note: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Predictions":
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)

    def labels(self) -> "Predictions":
        """The same examples with nothing predicted."""
        required = [field.name for field in fields(self) if field.default is MISSING]
        return Predictions(**{name: getattr(self, name) for name in required})

    def write(self, path: Path) -> None:
        names = np.array(self.group_names)
        columns: dict[str, np.ndarray] = {
            "id": self.id,
            "speaker": self.speaker,
            "gender": self.gender,
            "age": self.age,
            "group": names[self.group],
            "speech_seconds": _rounded(self.speech_seconds, 2),
        }
        for name in AGE_COLUMNS:
            if (ages := getattr(self, name)) is not None:
                columns[name] = _rounded(ages, 4)
        if self.predicted_group is not None:
            columns["predicted_group"] = names[self.predicted_group]
        for prefix, matrix in (("p", self.probabilities), ("score", self.scores)):
            if matrix is not None:
                for name, column in zip(names, _rounded(matrix, 7).T, strict=True):
                    columns[f"{prefix}_{name}"] = column
        for name in ("predicted_gender", "note"):
            texts = getattr(self, name)
            columns[name] = np.full(len(self.id), "") if texts is None else texts
        rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
        write_tsv(path, list(columns), (dict(zip(columns, row, strict=True)) for row in rows))

    @classmethod
    def read(cls, path: Path, group_names: Sequence[str]) -> "Predictions":
        if not path.is_file():
            raise VoxageError(f"{path} is missing. Run stage 6 (score.py) to make it.")
        try:
            return cls._from_columns(read_columns(path), group_names)
        except (KeyError, ValueError) as error:
            raise VoxageError(
                f"{path} does not hold predictions for the groups {', '.join(group_names)} "
                f"(at {error}). Rerun stage 6 (score.py)."
            ) from None

    @classmethod
    def _from_columns(
        cls, columns: dict[str, Sequence[str]], group_names: Sequence[str]
    ) -> "Predictions":
        index_of = {name: index for index, name in enumerate(group_names)}
        texts = ("id", "speaker", "gender", "predicted_gender", "note")
        arrays = {name: np.array(columns[name], dtype=str) for name in texts}
        for name in ("age", "speech_seconds", *filter(columns.__contains__, AGE_COLUMNS)):
            arrays[name] = _numbers(columns[name])
        for name in ("group", *filter(columns.__contains__, ["predicted_group"])):
            arrays[name] = np.array([index_of[group] for group in columns[name]], dtype=int)
        for prefix, name in (("p", "probabilities"), ("score", "scores")):
            if f"{prefix}_{group_names[0]}" in columns:
                arrays[name] = np.column_stack(
                    [_numbers(columns[f"{prefix}_{group}"]) for group in group_names]
                )
        return cls(group_names=group_names, **arrays)


def _rounded(values: np.ndarray, decimals: int) -> np.ndarray:
    return np.asarray(values, dtype=float).round(decimals)


def _numbers(cells: Sequence[str]) -> np.ndarray:
    return np.array([cell or "nan" for cell in cells] if "" in cells else cells, dtype=float)
