"""The vectors of some examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Embeddings:
    """Examples as a system takes them: vectors (n, d) per branch, and two measures (n,).

    `log_likelihood` is the mean per speech frame under the first UBM, or NaN without one.
    """

    branches: list[np.ndarray]
    speech_seconds: np.ndarray
    log_likelihood: np.ndarray

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The examples of all the parts, one after another."""
        return cls(
            [np.concatenate(each) for each in zip(*(part.branches for part in parts), strict=True)],
            np.concatenate([part.speech_seconds for part in parts]),
            np.concatenate([part.log_likelihood for part in parts]),
        )

    @classmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        """The branches of all the parts, which hold the same examples."""
        branches = [branch for part in parts for branch in part.branches]
        first = max(parts, key=lambda part: bool(np.isfinite(part.log_likelihood).any()))
        return cls(branches, first.speech_seconds, first.log_likelihood)

    def __len__(self) -> int:
        return len(self.speech_seconds)

    def __getitem__(self, rows: np.ndarray) -> Self:
        branches = [branch[rows] for branch in self.branches]
        return type(self)(branches, self.speech_seconds[rows], self.log_likelihood[rows])
