"""What is known of the training examples, and their cross-validation folds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from voxage.data.groups import AgeGroups, are_whole_years
from voxage.data.utterance import GENDERS

ANY_GENDER = "any"


@dataclass(frozen=True)
class Labels:
    """Arrays of shape (n,). An unknown gender is an empty string."""

    ages: np.ndarray
    speakers: np.ndarray
    genders: np.ndarray

    def __len__(self) -> int:
        return len(self.ages)

    def __getitem__(self, rows: np.ndarray) -> "Labels":
        return Labels(self.ages[rows], self.speakers[rows], self.genders[rows])

    @property
    def speaker_count(self) -> int:
        return len(np.unique(self.speakers))

    def groups(self, edges: Sequence[float]) -> AgeGroups:
        return AgeGroups(edges, are_whole_years(self.ages))

    def by_gender(self, gender_dependent: bool) -> dict[str, np.ndarray]:
        """A mask of the examples for each back end."""
        if not gender_dependent:
            return {ANY_GENDER: np.ones(len(self), dtype=bool)}
        return {gender: self.genders == gender for gender in GENDERS if gender in self.genders}

    def folds(self, count: int, seed: int) -> np.ndarray:
        """The fold of each example, with all of a speaker's examples in the same one.

        Speakers are dealt out in order of age, so every fold spans the ages, and a group of two
        speakers has one of them in training whichever fold is held out.
        """
        _, speaker_of = np.unique(self.speakers, return_inverse=True)
        mean_ages = np.bincount(speaker_of, self.ages) / np.bincount(speaker_of)
        tie_breaks = np.random.default_rng(seed).random(len(mean_ages))
        ranks = np.lexsort((tie_breaks, mean_ages.round(6))).argsort()
        return (ranks % count)[speaker_of]
