"""Withholding the age of a child from an adults' model, and of an adult from a children's."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxage.base.records import stored

CHILD, ADULT = "child", "adult"
# A model's youngest and oldest ages say whether it knows children and adults.
YOUNGEST_WITHOUT_CHILDREN, OLDEST_WITHOUT_ADULTS = 13, 20
# The child scores (adult below, child above) that are plain, and those that are only likely.
PLAIN, LIKELY = np.array([-3.0, 2.25]), np.array([-0.3, 2.0])
# Each limit also lies this far beyond the scores of the central 80% of the training examples.
PLAIN_MARGIN, LIKELY_MARGIN = 1.4, 0.8
# In standard deviations of the UBM's log-likelihood.
UNLIKE_TRAINING = 1.0


@stored("range_check")
@dataclass(frozen=True)
class RangeCheck:
    """Limits (lowest, highest) on the child scores that get an age.

    A boy whose voice has broken scores as a man does. So `plain` leaves room for him, and the
    narrower `likely` applies only where the audio is unlike the training audio too.
    """

    plain: np.ndarray
    likely: np.ndarray

    @classmethod
    def fit(cls, child_scores: np.ndarray, youngest: float, oldest: float) -> Self | None:
        """None if the training examples have no scores, or hold both children and adults."""
        scores = child_scores[np.isfinite(child_scores)]
        is_checked = np.array(
            [oldest < OLDEST_WITHOUT_ADULTS, youngest >= YOUNGEST_WITHOUT_CHILDREN]
        )
        if len(scores) == 0 or not is_checked.any():
            return None
        outward = np.array([-1, 1])

        def widened(limits: np.ndarray, margin: float) -> np.ndarray:
            reached = outward * np.quantile(scores, [0.1, 0.9]) + margin
            return outward * np.where(is_checked, np.maximum(outward * limits, reached), np.inf)

        return cls(widened(PLAIN, PLAIN_MARGIN), widened(LIKELY, LIKELY_MARGIN))

    def withheld(self, child_scores: np.ndarray, misfit: np.ndarray) -> np.ndarray:
        """CHILD or ADULT for each voice outside the range, and an empty string for the rest."""
        low, high = np.where((misfit > UNLIKE_TRAINING)[:, None], self.likely, self.plain).T
        return np.select([child_scores < low, child_scores > high], [ADULT, CHILD], "")
