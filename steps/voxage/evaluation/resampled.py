"""Statistics of every resample at once. Each returns an estimate, as `bootstrap` defines it."""

import numpy as np

from voxage.backend.metrics import crossing, detection_curve, error_rates, ratio
from voxage.evaluation.bootstrap import ROUNDING_NOISE, Resamples

# Past this many scores on either side of a threshold, they are binned on a log scale.
EXACT_SCORES = 16
RANKED_AT_ONCE = 64


def means(resamples: Resamples, values: np.ndarray, subsets: np.ndarray) -> np.ndarray:
    """Average values, (k, n), within boolean subsets, (m, n). Returns (m, k, resamples)."""
    terms = np.vstack([np.ones(values.shape[1]), values])
    totals = resamples.totals(term * rows for rows in subsets for term in terms)
    totals = totals.reshape(len(subsets), len(terms), -1)
    return ratio(totals[:, 1:], totals[:, :1])


def mean_of_defined(estimates: np.ndarray) -> np.ndarray:
    """Average over the first axis, leaving out what a resample does not define."""
    return ratio(np.nansum(estimates, axis=0), np.isfinite(estimates).sum(axis=0))


def pearson(resamples: Resamples, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    x, y = x - x.mean(), y - y.mean()
    totals = resamples.totals([np.ones(len(x)), x, y, x * x, y * y, x * y])
    mean_x, mean_y, xx, yy, xy = ratio(totals[1:], totals[0])
    return _correlation(xy - mean_x * mean_y, xx - mean_x**2, yy - mean_y**2)


def spearman(resamples: Resamples, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Pearson's correlation of the ranks, which each resample assigns afresh."""
    x_level, y_level = (np.unique(values, return_inverse=True)[1] for values in (x, y))
    correlations = []
    for start in range(0, resamples.counts.shape[1], RANKED_AT_ONCE):
        counts = np.ascontiguousarray(resamples.counts[:, start : start + RANKED_AT_ONCE])
        block = Resamples(counts, resamples.speaker)
        (x_rank, xx), (y_rank, yy) = _centred_ranks(block, x_level), _centred_ranks(block, y_level)
        xy = np.einsum("nb,nb,nb->b", counts[block.speaker], x_rank, y_rank)
        correlations.append(_correlation(xy, xx, yy))
    return np.concatenate(correlations)


def equal_error_rates(
    resamples: Resamples, scores: np.ndarray, is_target: np.ndarray
) -> np.ndarray:
    """Resamples cross near the sample's own threshold, so only there is every score tried."""
    misses, false_alarms = detection_curve(scores, is_target)
    offset = np.unique(scores, return_inverse=True)[1] - np.argmax(misses >= false_alarms)
    distance = np.abs(offset) / EXACT_SCORES
    squeezed = np.minimum(distance, 1) + np.log(np.maximum(distance, 1))
    bins = np.rint(np.sign(offset) * squeezed * EXACT_SCORES).astype(int)
    bins -= bins.min()
    size = bins.max() + 1
    counts = resamples.histogram(bins + size * is_target, 2 * size)
    return crossing(*error_rates(targets=counts[size:], others=counts[:size]))


def confusions(
    resamples: Resamples, group: np.ndarray, predicted: np.ndarray, groups: int
) -> np.ndarray:
    """Count examples by true and predicted group. Returns (groups, groups, resamples)."""
    return resamples.histogram(group * groups + predicted, groups**2).reshape(groups, groups, -1)


def precision_and_recall(confusion: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Unweighted means over the groups that occur. One that is never predicted has precision 0."""
    correct = np.diagonal(confusion).T
    actual, predicted = confusion.sum(axis=1), confusion.sum(axis=0)
    precision = np.where(actual > 0, correct / np.maximum(predicted, 1), np.nan)
    return mean_of_defined(precision), mean_of_defined(ratio(correct, actual))


def _centred_ranks(resamples: Resamples, level: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each example's mid-rank less the mean rank, and the ranks' sum of squares."""
    counts = resamples.histogram(level, level.max() + 1)
    ranks = np.cumsum(counts, axis=0)
    ranks -= (counts + ranks[-1]) / 2
    return ranks[level], np.einsum("lb,lb,lb->b", counts, ranks, ranks)


def _correlation(xy: np.ndarray, xx: np.ndarray, yy: np.ndarray) -> np.ndarray:
    varies = (xx > ROUNDING_NOISE) & (yy > ROUNDING_NOISE)
    return xy / np.sqrt(np.where(varies, xx * yy, np.nan))
