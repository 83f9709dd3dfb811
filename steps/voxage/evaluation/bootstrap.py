"""The bootstrap over speakers, for all resamples at once.

A resample is a count of how often each speaker was drawn, so a sum over every resample is one
matrix product. The last axis of an estimate runs over resamples. Its first entry counts each
speaker once, which makes it the measured value.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

RESAMPLES = 1000
CONFIDENCE = 0.95
# With fewer speakers the percentiles are far too narrow to be called a 95% interval.
MIN_SPEAKERS = 8
# An estimate that many resamples leave undefined has no interval worth the name.
MIN_DEFINED_SHARE = 0.9
ROUNDING_NOISE = 1e-10


def draw_counts(speakers: int, seed: int, resamples: int = RESAMPLES) -> np.ndarray:
    """Draw speakers with replacement. Returns counts, (speakers, 1 + resamples)."""
    generator = np.random.default_rng(seed)
    counts = np.ones((speakers, 1 + resamples))
    for column in counts.T[1:]:
        column[:] = np.bincount(generator.integers(speakers, size=speakers), minlength=speakers)
    return counts


@dataclass(frozen=True)
class Resamples:
    """Examples under resampling: `speaker`, (n,), holds each example's row of `counts`."""

    counts: np.ndarray
    speaker: np.ndarray

    def of(self, rows: np.ndarray) -> "Resamples":
        return Resamples(self.counts, self.speaker[rows])

    def totals(self, values: Iterable[np.ndarray]) -> np.ndarray:
        """Sum k arrays, (n,), over the examples of each resample. Returns (k, resamples)."""
        by_speaker = [np.bincount(self.speaker, row, len(self.counts)) for row in values]
        return np.stack(by_speaker) @ self.counts

    def histogram(self, bins: np.ndarray, size: int) -> np.ndarray:
        """Count each resample's examples by their bin, (n,). Returns (size, resamples)."""
        members = csr_array(
            (np.ones(len(bins)), (bins, self.speaker)), shape=(size, len(self.counts))
        )
        return members @ self.counts

    @property
    def supports_interval(self) -> bool:
        return bool(np.count_nonzero(np.bincount(self.speaker)) >= MIN_SPEAKERS)

    def without_interval(self, value: float) -> np.ndarray:
        return np.concatenate([[value], np.full(self.counts.shape[1] - 1, np.nan)])


def interval(estimate: np.ndarray) -> tuple[float, float] | tuple[None, None]:
    """The percentile interval of an estimate, if it has one."""
    defined = np.sort(estimate[1:][np.isfinite(estimate[1:])])
    if len(defined) < MIN_DEFINED_SHARE * (len(estimate) - 1):
        return None, None
    tail = int((1 - CONFIDENCE) / 2 * (len(defined) - 1))
    low, high = float(defined[tail]), float(defined[-1 - tail])
    # If no example was wrong, no resample has a wrong one either, yet that is no certainty.
    return (low, high) if high - low > ROUNDING_NOISE else (None, None)
