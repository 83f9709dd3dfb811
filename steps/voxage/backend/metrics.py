"""The measures that tuning and evaluation share. One that is undefined is NaN."""

import numpy as np
from numpy.typing import ArrayLike


def mean_absolute_error(ages: ArrayLike, predicted_ages: ArrayLike) -> float:
    return float(np.mean(np.abs(np.subtract(ages, predicted_ages, dtype=float))))


def equal_error_rate(scores: ArrayLike, is_target: ArrayLike) -> float:
    """The rate, from 0 to 1, at which misses equal false alarms. Targets should score high.

    NaN unless there are both targets and others.
    """
    return float(crossing(*detection_curve(scores, is_target)))


def detection_curve(scores: ArrayLike, is_target: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Miss and false-alarm rates as the threshold rises past each distinct score."""
    levels = np.unique(scores, return_inverse=True)[1]
    targets = np.asarray(is_target, dtype=bool)
    return error_rates(np.bincount(levels, targets, 1), np.bincount(levels, ~targets, 1))


def error_rates(targets: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn counts at rising scores, (L, ...), into miss and false-alarm rates, (L + 1, ...)."""
    return _share_below(targets), 1 - _share_below(others)


def crossing(misses: np.ndarray, false_alarms: np.ndarray) -> np.ndarray:
    """Where the two rates meet along the first axis, on a straight line between thresholds."""
    gaps = misses - false_alarms
    after = np.argmax(gaps >= 0, axis=0, keepdims=True)
    ends = np.concatenate([after - 1, after])
    gap_before, gap_after = np.take_along_axis(gaps, ends, axis=0)
    miss_before, miss_after = np.take_along_axis(misses, ends, axis=0)
    return miss_before + (miss_after - miss_before) * ratio(gap_before, gap_before - gap_after)


def ratio(numerator: ArrayLike, denominator: ArrayLike) -> np.ndarray:
    """Divide, giving NaN and no warning where the denominator is zero."""
    return np.divide(numerator, np.where(np.equal(denominator, 0), np.nan, denominator))


def _share_below(counts: np.ndarray) -> np.ndarray:
    below = np.cumsum(np.concatenate([np.zeros_like(counts[:1]), counts]), axis=0, dtype=float)
    return ratio(below, below[-1])
