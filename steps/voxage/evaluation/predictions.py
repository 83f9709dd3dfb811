"""One system's predictions under one condition, and their file."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from voxage.base.errors import VoxageError
from voxage.base.ownership import write_own
from voxage.base.tsv import format_tsv, read_columns
from voxage.data.ages import MAX_AGE
from voxage.data.groups import AgeGroups
from voxage.data.utterance import Utterance
from voxage.evaluation.results import BASELINES, KIND

WHOLE = "whole"
INFERRED_GENDER = "inferred_gender"
UTTERANCES = "utterances"
CROPS = "crops"
# Any other condition is a degradation of whole examples, such as noise.
CLEAN_CONDITIONS = (WHOLE, INFERRED_GENDER, UTTERANCES, CROPS)

NO_GROUP = -1
AGE_COLUMNS = ("predicted_age", "age_low", "age_high")
LABELS = (
    "id",
    "speaker",
    "gender",
    "age",
    "group",
    "speech_seconds",
    "age_range",
    "corpus",
    "fold",
)
ALWAYS_WRITTEN = ("predicted_gender", "note")
OPTIONAL_TEXTS = ("withheld", "corpus", "fold")


def predictions_path(folder: Path, system: str, condition: str = WHOLE) -> Path:
    if system in BASELINES:
        folder /= "baselines"
    return (folder if condition == WHOLE else folder / condition) / f"{system}.tsv"


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Arrays with one row per example. What no example has is None.

    `age_range` (n, 2) is NaN where the label is exact. `group` and `predicted_group` are indices
    into `group_names`, or NO_GROUP. `fold` is the outer fold that held the example out.

    `predicted_age`, its interval and `probabilities` (n, groups) are the model's answer, and NaN
    where it gave none; `withheld` then has the range check's reason, if that was why.
    `regressor_age`, `predicted_group` and `scores` (n, groups) come straight from the papers'
    heads. A group that has no classifier scores NaN. An unknown gender is an empty string.
    """

    group_names: Sequence[str]
    id: np.ndarray
    speaker: np.ndarray
    gender: np.ndarray
    age: np.ndarray
    group: np.ndarray
    speech_seconds: np.ndarray
    age_range: np.ndarray | None = None
    corpus: np.ndarray | None = None
    fold: np.ndarray | None = None
    predicted_age: np.ndarray | None = None
    age_low: np.ndarray | None = None
    age_high: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    withheld: np.ndarray | None = None
    regressor_age: np.ndarray | None = None
    predicted_group: np.ndarray | None = None
    scores: np.ndarray | None = None
    predicted_gender: np.ndarray | None = None
    note: np.ndarray | None = None

    @classmethod
    def of_examples(
        cls, ids: Sequence[str], examples: Sequence[Utterance], groups: AgeGroups
    ) -> "Predictions":
        """The labels of examples, each given as one of its utterances, with nothing predicted."""
        ages = np.array([each.age for each in examples], dtype=float)
        ranges = np.array([each.age_range or (np.nan, np.nan) for each in examples]).reshape(-1, 2)
        is_range = np.isfinite(ranges[:, 0])
        first = np.searchsorted(groups.edges, ranges[:, 0], side="right")
        last = np.searchsorted(groups.edges, ranges[:, 1], side="left")
        range_groups = np.where(first == last, first, NO_GROUP)
        corpora = np.array([each.corpus for each in examples], dtype=str)
        return cls(
            group_names=groups.names,
            id=np.array(ids, dtype=str),
            speaker=np.array([each.speaker for each in examples], dtype=str),
            gender=np.array([each.gender or "" for each in examples], dtype=str),
            age=ages,
            group=np.where(is_range, range_groups, groups.of_labels(ages)),
            speech_seconds=np.full(len(ages), np.nan),
            age_range=ranges if is_range.any() else None,
            corpus=corpora if (corpora != "").any() else None,
        )

    @classmethod
    def stacked(cls, tables: Sequence["Predictions"]) -> "Predictions":
        """Join tables. A field that only some have is blank in the others' rows."""
        arrays: dict[str, Any] = {}
        for name, sample in ChainMap(*(table._arrays for table in tables)).items():
            blank = {"U": "", "i": NO_GROUP}.get(sample.dtype.kind, np.nan)
            parts = [
                table._arrays.get(name, np.full((len(table.id), *sample.shape[1:]), blank))
                for table in tables
            ]
            arrays[name] = np.concatenate(parts)
        return replace(tables[0], **arrays)

    def take(self, rows: np.ndarray) -> "Predictions":
        return replace(self, **{name: value[rows] for name, value in self._arrays.items()})

    def labels(self) -> "Predictions":
        """The same examples with nothing predicted."""
        labels = {name: getattr(self, name) for name in LABELS}
        return Predictions(group_names=self.group_names, **labels)

    def answering(self, rows: np.ndarray) -> "Predictions":
        """The same examples, with the model's answer for these rows alone."""
        answers: dict[str, Any] = {
            name: np.where(rows, values.T, np.nan).T
            for name in (*AGE_COLUMNS, "probabilities")
            if (values := getattr(self, name)) is not None
        }
        return replace(self, **answers)

    @property
    def keys(self) -> np.ndarray:
        """What tells rows apart: repeated cross-validation has each example once per draw."""
        return self.id if self.fold is None else np.char.add(np.char.add(self.id, "\t"), self.fold)

    @property
    def answered(self) -> np.ndarray:
        for answer in (self.predicted_age, self.probabilities):
            if answer is not None:
                return np.asarray(np.atleast_2d(np.isfinite(answer.T)).any(axis=0))
        return np.full(len(self.id), True)

    @property
    def group_scores(self) -> np.ndarray | None:
        """What equal error rates are taken from."""
        return self.probabilities if self.scores is None else self.scores

    @property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest age, (2, n), that each label allows."""
        ranges = np.full((2, 1), np.nan) if self.age_range is None else self.age_range.T
        return np.where(np.isnan(ranges), self.age, ranges)

    @property
    def is_bounded(self) -> np.ndarray:
        """False for a label such as 18+, which has no middle."""
        return self.bounds[1] < MAX_AGE

    def errors(self, ages: np.ndarray) -> np.ndarray:
        """Predicted less true age, or less the nearest age in the label's range."""
        return ages - np.clip(ages, *self.bounds)

    @property
    def _arrays(self) -> dict[str, Any]:
        return {name: each for name, each in vars(self).items() if isinstance(each, np.ndarray)}

    def write(self, path: Path) -> None:
        columns = self._columns()
        rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
        text = format_tsv(list(columns), (dict(zip(columns, row, strict=True)) for row in rows))
        write_own(path, text, KIND)

    def _columns(self) -> dict[str, np.ndarray]:
        names = np.array([*self.group_names, ""])  # NO_GROUP is the last
        columns = {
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
                for name, column in zip(self.group_names, _rounded(matrix, 7).T, strict=True):
                    columns[f"{prefix}_{name}"] = column
        for name in ALWAYS_WRITTEN:
            columns[name] = self._arrays.get(name, np.full(len(self.id), ""))
        if self.regressor_age is not None:
            columns["regressor_age"] = _rounded(self.regressor_age, 4)
        if self.age_range is not None:
            columns["age_from"], columns["age_below"] = self.age_range.T
        return columns | {
            name: self._arrays[name] for name in OPTIONAL_TEXTS if name in self._arrays
        }

    @classmethod
    def read(cls, path: Path, group_names: Sequence[str]) -> "Predictions":
        if not path.is_file():
            raise VoxageError(f"{path} is missing. Run score.py to make it.")
        try:
            return cls._from_columns(read_columns(path), group_names)
        except (KeyError, ValueError) as error:
            raise VoxageError(
                f"{path} does not hold predictions for the groups {', '.join(group_names)} "
                f"(at {error}). Rerun score.py."
            ) from None

    @classmethod
    def _from_columns(
        cls, columns: dict[str, Sequence[str]], group_names: Sequence[str]
    ) -> "Predictions":
        def present(*names: str) -> list[str]:
            return [name for name in names if name in columns]

        index_of = {name: index for index, name in enumerate(group_names)} | {"": NO_GROUP}
        texts = ("id", "speaker", "gender", *ALWAYS_WRITTEN, *present(*OPTIONAL_TEXTS))
        arrays = {name: np.array(columns[name], dtype=str) for name in texts}
        for name in ("age", "speech_seconds", *present(*AGE_COLUMNS, "regressor_age")):
            arrays[name] = _numbers(columns[name])
        for name in ("group", *present("predicted_group")):
            arrays[name] = np.array([index_of[group] for group in columns[name]], dtype=int)
        for name, parts in (
            ("probabilities", [f"p_{group}" for group in group_names]),
            ("scores", [f"score_{group}" for group in group_names]),
            ("age_range", ["age_from", "age_below"]),
        ):
            if parts[0] in columns:
                arrays[name] = np.column_stack([_numbers(columns[part]) for part in parts])
        return cls(group_names=group_names, **arrays)


def _rounded(values: np.ndarray, decimals: int) -> np.ndarray:
    return np.asarray(values, dtype=float).round(decimals)


def _numbers(cells: Sequence[str]) -> np.ndarray:
    return np.array([cell or "nan" for cell in cells] if "" in cells else cells, dtype=float)
