"""The tidy table of results: one row for each system, condition, subset and metric."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxage.base.errors import VoxageError
from voxage.base.ownership import write_own
from voxage.base.tsv import format_tsv, read_tsv
from voxage.evaluation.bootstrap import interval

# What the ledger of voxage's own files calls all that evaluation writes.
KIND = "results"
ALL = "all"
MEDIAN_BASELINE = "median_baseline"
TRANSCRIPT_BASELINE = "transcript_baseline"
# In nested cross-validation, the system that each fold preferred.
SELECTED = "selected"
BASELINES = (MEDIAN_BASELINE, TRANSCRIPT_BASELINE)
COLUMNS = ("system", "condition", "subset", "metric", "value", "low", "high", "count", "corpus")
DECIMALS = 5


class Key(NamedTuple):
    system: str
    condition: str
    subset: str
    metric: str


class Result(NamedTuple):
    """A value, its 95% interval if it has one, and the count of examples in its subset."""

    value: float
    low: float | None
    high: float | None
    examples: int

    @classmethod
    def of(cls, estimate: np.ndarray, examples: int) -> "Result":
        low, high = interval(estimate)
        return cls(float(estimate[0]), low, high, examples)

    @property
    def is_clearly_negative(self) -> bool:
        return self.high is not None and self.high < 0

    @property
    def is_clearly_positive(self) -> bool:
        return self.low is not None and self.low > 0


Results = dict[Key, Result]


def write_results(path: Path, results: Results, corpus: str, kind: str = KIND) -> None:
    rows = (
        dict(zip(COLUMNS, (*key, *_rounded(numbers), examples, corpus), strict=True))
        for key, (*numbers, examples) in results.items()
    )
    write_own(path, format_tsv(COLUMNS, rows), kind)


def read_results(path: Path) -> Results:
    if not path.is_file():
        raise VoxageError(f"{path} is missing. Run evaluate.py to make it.")
    try:
        return {
            Key(*(row[column] for column in Key._fields)): Result(
                float(row["value"]),
                float(row["low"]) if row["low"] else None,
                float(row["high"]) if row["high"] else None,
                int(row["count"]),
            )
            for row in read_tsv(path)
        }
    except (KeyError, ValueError):
        raise VoxageError(
            f"{path} is not a table of results. Run evaluate.py to make one."
        ) from None


def _rounded(numbers: Iterable[float | None]) -> list[str | None]:
    return [None if number is None else f"{number:z.{DECIMALS}f}" for number in numbers]
