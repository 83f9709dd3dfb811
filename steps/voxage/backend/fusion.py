"""Choosing the weights with which a system's branches are joined.

Weights are judged by the out-of-fold error of ridge regression on the weighted sum of the Gram
matrices. It ranks them as an SVR would, and is quick enough to try dozens.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from voxage.backend.branches import SMALLEST_VARIANCE, Branch
from voxage.backend.labels import Labels

MOST_EXAMPLES = 800
FOLDS = 5
ROUNDING = 1e-4
RIDGES = (0.1, 0.5, 2.5)
# Each branch's weight is tried at these multiples, in coarse steps and then in fine ones.
FACTORS = ((1 / 16, 1 / 4, 4, 16), (1 / 2, 2))


def fusion_weights(
    branches: Sequence[Branch], labels: Labels, training: np.ndarray, seed: int
) -> np.ndarray:
    """Weights that sum to 1, chosen by folds of their own within the mask `training`.

    They stay equal unless others are better by two standard errors: with a few dozen speakers,
    the lowest cross-validated error is mostly luck.
    """
    equal = np.full(len(branches), 1 / len(branches))
    if len(branches) == 1:
        return equal
    rows = np.flatnonzero(training)
    rows = rows[np.unique(np.linspace(0, len(rows) - 1, MOST_EXAMPLES).astype(int))]
    labels = labels[rows]
    if labels.speaker_count < 2:
        return equal
    fold_of = labels.folds(FOLDS, seed)
    masks = [fold_of != fold for fold in np.unique(fold_of)]
    grams = np.stack([_centred_gram(branch.take(rows)) for branch in branches])
    grams /= np.maximum(np.einsum("bii->b", grams) / len(rows), SMALLEST_VARIANCE)[:, None, None]

    def errors(weights: np.ndarray) -> np.ndarray:
        gram = np.tensordot(weights.astype(np.float32), grams, 1)
        return min((_errors_by_speaker(gram, labels, masks, ridge) for ridge in RIDGES), key=np.sum)

    equal_errors = errors(equal)
    best, best_errors = equal, equal_errors
    for factors in FACTORS:
        for branch in np.eye(len(branches)):
            for trial in [best * factor**branch for factor in factors]:
                trial /= trial.sum()
                if (found := errors(trial)).sum() < (1 - ROUNDING) * best_errors.sum():
                    best, best_errors = trial, found
    gains = equal_errors - best_errors
    return best if gains.mean() > 2 * gains.std() / np.sqrt(len(gains)) else equal


def _centred_gram(vectors: np.ndarray) -> np.ndarray:
    centred = vectors - vectors.mean(axis=0)
    return centred @ centred.T


def _errors_by_speaker(
    gram: np.ndarray, labels: Labels, masks: Sequence[np.ndarray], ridge: float
) -> np.ndarray:
    """Each speaker's summed squared error, out of fold."""
    residuals = np.zeros(len(labels))
    for training in masks:
        centred = (labels.ages - labels.ages[training].mean()).astype(np.float32)
        columns = gram[:, training]
        factor = cho_factor(columns[training] + ridge * np.eye(training.sum(), dtype=np.float32))
        predicted = columns[~training] @ cho_solve(factor, centred[training])
        residuals[~training] = centred[~training] - predicted
    return np.bincount(np.unique(labels.speakers, return_inverse=True)[1], residuals**2)
