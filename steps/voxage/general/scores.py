"""Scores: ridge regressions from a window's vector to one thing each about its speaker."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from voxage.general.labels import FOLDS, Blocks, WindowLabels

FIRST_TEEN, FIRST_ADULT = 13, 18
MEAN, DEVIATION = 0, 1

# Gives each window's target (n,) and its weight (n,), which is 0 to leave the window out.
Task = Callable[[WindowLabels], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Regression:
    """`parts` are the (layer, statistic) pairs that it reads. `ridge` is in units of variance."""

    task: Task
    parts: Sequence[tuple[int, int]]
    ridge: float


def _child(labels: WindowLabels) -> tuple[np.ndarray, np.ndarray]:
    """Children against adults, with most weight on those who sound alike."""
    children, adults = labels.oldest < FIRST_TEEN, labels.youngest >= FIRST_ADULT
    hardness = np.where(children, np.where(labels.ages >= 9, 1, 0.3), 1)
    hardness = np.where(adults & (labels.genders == "m"), 0.3, hardness)
    weights = labels.seconds * hardness
    shares = 0.25 * _normalised(weights * children) + 0.75 * _normalised(weights * adults)
    return np.where(children, 1.0, -1.0), shares


def _child_age(labels: WindowLabels) -> tuple[np.ndarray, np.ndarray]:
    return np.log(labels.ages), labels.seconds * (labels.oldest < FIRST_ADULT)


def _adult_age(labels: WindowLabels) -> tuple[np.ndarray, np.ndarray]:
    ages = np.where(labels.oldest >= FIRST_ADULT, np.maximum(labels.ages, FIRST_ADULT), np.nan)
    return np.log(np.nan_to_num(ages, nan=1)), labels.weights * np.isfinite(ages)


def _male(labels: WindowLabels) -> tuple[np.ndarray, np.ndarray]:
    return np.where(labels.genders == "m", 1.0, -1.0), labels.weights * (labels.genders != "")


def _degraded(labels: WindowLabels) -> tuple[np.ndarray, np.ndarray]:
    return labels.degraded.astype(float), labels.weights


def _whole(layer: int) -> list[tuple[int, int]]:
    return [(layer, MEAN), (layer, DEVIATION)]


# Each score is the average of its regressions. Later layers know more of the words than of the
# voice, and children read other words than adults do, so the scores for children use early ones.
SCORES = {
    "child": [
        Regression(_child, [(4, MEAN), (3, DEVIATION)], 0.5),
        Regression(_child, [(5, MEAN)], 0.3),
    ],
    "child_age": [Regression(_child_age, [(3, MEAN), (5, MEAN)], 1.0)],
    "adult_age": [Regression(_adult_age, _whole(layer), 0.1) for layer in (4, 6, 8)],
    "male": [Regression(_male, [(4, MEAN)], 0.03)],
    "degraded": [Regression(_degraded, [(3, MEAN)], 0.1)],
}


def fit_scores(
    labels: WindowLabels, blocks: Blocks, layers: list[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return weights (scores, layers, 2, width), offsets (scores,) and out-of-fold scores (n, scores)."""
    shape = next(iter(blocks())).shape[1:]
    # The last of the FOLDS + 1 fits leaves no fold out.
    weights = np.zeros((FOLDS + 1, len(SCORES), *shape), np.float32)
    offsets = np.zeros((FOLDS + 1, len(SCORES)))
    for score, regressions in enumerate(SCORES.values()):
        for regression in regressions:
            parts = [(layers.index(layer), statistic) for layer, statistic in regression.parts]
            moments = _moments(labels, blocks, regression.task, parts)
            total = moments.sum(axis=0)
            for fit, left_out in enumerate([*moments, 0]):
                coefficients, offset = _solve(total - left_out, regression.ridge)
                for part, values in zip(parts, np.split(coefficients, len(parts)), strict=True):
                    weights[fit, score][part] += values / len(regressions)
                offsets[fit, score] += offset / len(regressions)

    held_out = np.zeros((len(labels), len(SCORES)))
    for rows, vectors in numbered(blocks):
        for fold in range(FOLDS):
            chosen = labels.folds[rows] == fold
            held_out[rows[chosen]] = apply(weights[fold], offsets[fold], vectors[chosen])
    return weights[FOLDS], offsets[FOLDS], held_out


def apply(weights: np.ndarray, offsets: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return (n, scores) for vectors (n, layers, 2, width)."""
    return np.tensordot(vectors.astype(np.float32), weights, ((1, 2, 3), (1, 2, 3))) + offsets


def numbered(blocks: Blocks) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each block with the numbers of its rows."""
    start = 0
    for vectors in blocks():
        yield np.arange(start, start + len(vectors)), vectors
        start += len(vectors)


def _moments(
    labels: WindowLabels, blocks: Blocks, task: Task, parts: Sequence[tuple[int, int]]
) -> np.ndarray:
    """Each fold's weighted sum of z zᵀ, where z is a window's columns, its target and 1."""
    targets, weights = task(labels)
    moments = None
    for rows, vectors in numbered(blocks):
        columns = np.hstack([vectors[:, layer, statistic] for layer, statistic in parts])
        terms = np.column_stack([columns, targets[rows], np.ones(len(rows))])
        terms *= np.sqrt(weights[rows, None])
        if moments is None:
            moments = np.zeros((FOLDS, terms.shape[1], terms.shape[1]))
        for fold in range(FOLDS):
            if len(chosen := terms[(labels.folds[rows] == fold) & (weights[rows] > 0)]):
                moments[fold] += chosen.T @ chosen
    assert moments is not None
    return moments


def _solve(moments: np.ndarray, ridge: float) -> tuple[np.ndarray, float]:
    from scipy.linalg import cho_factor, cho_solve

    moments = moments / max(moments[-1, -1], 1e-12)
    means = moments[-1, :-1]
    covariance = moments[:-1, :-1] - np.outer(means, means)
    inputs, with_target = covariance[:-1, :-1], covariance[:-1, -1]
    np.fill_diagonal(inputs, inputs.diagonal() * (1 + ridge) + 1e-9)
    coefficients = cho_solve(cho_factor(inputs.astype(np.float32)), with_target.astype(np.float32))
    return coefficients, float(means[-1] - means[:-1] @ coefficients)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / max(weights.sum(), 1e-12)
