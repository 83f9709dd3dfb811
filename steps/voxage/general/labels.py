"""What is known of each training window."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

FOLDS = 5

# Yields the windows' vectors (n, layers, 2, width), in the labels' order, each time it is called.
Blocks = Callable[[], Iterable[np.ndarray]]


@dataclass(frozen=True)
class WindowLabels:
    """Arrays (n,). The age lies from `youngest` to `oldest`, both in completed years.

    `genders` holds an empty string where the gender is not known.
    """

    speakers: np.ndarray
    youngest: np.ndarray
    oldest: np.ndarray
    genders: np.ndarray
    corpora: np.ndarray
    degraded: np.ndarray
    seconds: np.ndarray

    def __len__(self) -> int:
        return len(self.speakers)

    @cached_property
    def ages(self) -> np.ndarray:
        return (self.youngest + self.oldest) / 2

    @cached_property
    def speaker_numbers(self) -> np.ndarray:
        return np.unique(self.speakers, return_inverse=True)[1]

    @cached_property
    def folds(self) -> np.ndarray:
        """Speakers are dealt out in order of age, so that every fold has its share of children."""
        first_rows = np.unique(self.speakers, return_index=True)[1]
        ranks = self.ages[first_rows].argsort(kind="stable").argsort()
        return ranks[self.speaker_numbers] % FOLDS

    @cached_property
    def weights(self) -> np.ndarray:
        """A speaker counts by the square root of their speech, since it is all one voice."""
        totals = np.bincount(self.speaker_numbers, self.seconds)
        return self.seconds / np.sqrt(totals[self.speaker_numbers])
