"""What is known of the training examples, and their cross-validation folds."""

from collections.abc import Sequence

import numpy as np

from voxage.backend.folds import speaker_folds
from voxage.data.groups import AgeGroups, are_whole_years
from voxage.data.utterance import GENDERS

ANY_GENDER = "any"


class Labels:
    """Arrays with a row for each example. An unknown gender is an empty string.

    `ranges` (n, 2) holds the lowest age and the first one past it where only those are known, and
    NaN elsewhere; `ages` then stands in. A `degraded` copy has its original's labels. An example
    that is not `fitted` is scored in its speaker's fold, but no reducer or head learns from it.
    """

    def __init__(
        self,
        ages: np.ndarray,
        speakers: np.ndarray,
        genders: np.ndarray,
        ranges: np.ndarray | None = None,
        degraded: np.ndarray | None = None,
        fitted: np.ndarray | None = None,
    ) -> None:
        self.ages, self.speakers, self.genders = ages, speakers, genders
        self.ranges = np.full((len(ages), 2), np.nan) if ranges is None else ranges
        self.degraded = np.zeros(len(ages), bool) if degraded is None else degraded
        self.fitted = np.ones(len(ages), bool) if fitted is None else fitted

    @classmethod
    def stacked(cls, parts: Sequence["Labels"]) -> "Labels":
        return cls(*map(np.concatenate, zip(*(part.columns for part in parts), strict=True)))

    @property
    def columns(self) -> tuple[np.ndarray, ...]:
        return self.ages, self.speakers, self.genders, self.ranges, self.degraded, self.fitted

    def __len__(self) -> int:
        return len(self.ages)

    def __getitem__(self, rows: np.ndarray) -> "Labels":
        return Labels(*(column[rows] for column in self.columns))

    @property
    def speaker_count(self) -> int:
        return len(np.unique(self.speakers))

    @property
    def exact(self) -> np.ndarray:
        return np.isnan(self.ranges[:, 0])

    @property
    def whole_years(self) -> bool:
        return are_whole_years(self.ages[self.exact & ~self.degraded])

    @property
    def span(self) -> tuple[float, float]:
        """The youngest and oldest ages. An open range ends as far above its stand-in as below."""
        low, high = self.ranges.T
        high = np.minimum(high, 2 * self.ages - low) - self.whole_years
        return float(np.fmin(self.ages, low).min()), float(np.fmax(self.ages, high).max())

    def groups(self, edges: Sequence[float]) -> AgeGroups:
        return AgeGroups(edges, self.whole_years)

    def by_gender(self, gender_dependent: bool) -> dict[str, np.ndarray]:
        """A mask of the examples for each back end."""
        if not gender_dependent:
            return {ANY_GENDER: np.ones(len(self), dtype=bool)}
        return {gender: self.genders == gender for gender in GENDERS if gender in self.genders}

    def folds(self, count: int, seed: int) -> np.ndarray:
        return speaker_folds(self.ages, self.speakers, count, seed)
