"""The vectors of some examples."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np

MEASURES = ("speech_seconds", "log_likelihood", "snr", "child_score")


@dataclass(frozen=True)
class Embeddings:
    """Examples as a system takes them: vectors (n, d) per branch, and measures (n,) of the audio.

    `log_likelihood` is the mean per speech frame under the first UBM. `snr` is in decibels.
    `child_score` is positive for a child's voice, and negative for an adult's. What has not been
    measured is NaN, and may be left out.
    """

    branches: list[np.ndarray]
    speech_seconds: np.ndarray
    log_likelihood: np.ndarray
    snr: np.ndarray = field(default_factory=lambda: np.zeros(0))
    child_score: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def __post_init__(self) -> None:
        for name in MEASURES:
            if not len(getattr(self, name)):
                object.__setattr__(self, name, np.full(len(self), np.nan))

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The examples of all the parts, one after another."""
        return cls(
            [np.concatenate(each) for each in zip(*(part.branches for part in parts), strict=True)],
            *map(np.concatenate, zip(*(part.measures for part in parts), strict=True)),
        )

    @classmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        """The branches of all the parts, with each measure from the first part that has it."""
        return cls(
            [branch for part in parts for branch in part.branches],
            *(
                max(each, key=lambda values: bool(np.isfinite(values).any()))
                for each in zip(*(part.measures for part in parts), strict=True)
            ),
        )

    @property
    def measures(self) -> list[np.ndarray]:
        return [getattr(self, name) for name in MEASURES]

    def __len__(self) -> int:
        return len(self.speech_seconds)

    def __getitem__(self, rows: np.ndarray) -> Self:
        branches = [branch[rows] for branch in self.branches]
        return type(self)(branches, *(values[rows] for values in self.measures))
