"""A probability distribution over age."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from voxage.data.groups import AgeGroups

COVERAGE = 0.9


@dataclass(frozen=True)
class AgeDistribution:
    """`probabilities` (..., k) of the bins between `edges` (k + 1,), in years.

    Within a bin, every age is equally likely; a bin of no width holds a single age. Leading axes
    count examples, and indexing picks some.
    With `whole_years`, ages are on the scale of labels in completed years: 7 spans 6.5 to 7.5.
    """

    edges: np.ndarray
    probabilities: np.ndarray
    whole_years: bool = False

    def __getitem__(self, rows: int | slice | np.ndarray) -> "AgeDistribution":
        return AgeDistribution(self.edges, self.probabilities[rows], self.whole_years)

    def below(self, ages: ArrayLike) -> np.ndarray:
        """The probability (..., m) of being under each of m ages, or (...) for one age."""
        widths = np.maximum(np.diff(self.edges), 1e-9)
        shares = (np.asarray(ages)[..., None] - self.edges[:-1]) / widths
        return np.clip(self.probabilities @ np.clip(shares, 0, 1).T, 0, 1)

    def sharpened(self, factors: np.ndarray) -> "AgeDistribution":
        """Multiply the log odds of being below each age by `factors` (...). The median stays."""
        below = self.probabilities.cumsum(axis=-1)[..., :-1] ** factors[..., None]
        above = self.probabilities[..., ::-1].cumsum(axis=-1)[..., -2::-1] ** factors[..., None]
        probabilities = np.diff(below / (below + above), axis=-1, prepend=0, append=1).clip(0)
        return AgeDistribution(self.edges, probabilities, self.whole_years)

    def under(self, age: float) -> np.ndarray:
        """The probability (...) that the speaker's label would be less than `age`."""
        return self.below(AgeGroups([age], self.whole_years).boundaries[0])

    def quantile(self, level: float) -> np.ndarray:
        """The age (...) that is not reached with probability `level`, which lies in (0, 1)."""
        before = self.probabilities.cumsum(axis=-1) - self.probabilities
        shares = (level - before) / np.maximum(self.probabilities, 1e-12)
        # Without rounding, an interval could end just short of the oldest age.
        return (self.edges[0] + np.clip(shares, 0, 1) @ np.diff(self.edges)).round(10)

    def summary(self) -> np.ndarray:
        """The median and the ends of the central 90% interval, (..., 3)."""
        levels = (0.5, (1 - COVERAGE) / 2, (1 + COVERAGE) / 2)
        return np.stack([self.quantile(level) for level in levels], axis=-1)

    def between(self, boundaries: ArrayLike) -> np.ndarray:
        """The probabilities (..., m + 1) of the groups that meet at m ascending boundaries."""
        return np.diff(self.below(boundaries), axis=-1, prepend=0, append=1)
