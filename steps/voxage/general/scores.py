"""Scores: ridge regressions from a window's vector to one thing each about its speaker."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from voxage.base.records import stored
from voxage.general.labels import FOLDS, Blocks, WindowLabels

FIRST_TEEN, FIRST_ADULT = 13, 18
MEAN, DEVIATION = 0, 1
MOST_REWEIGHTING = 3
HINGE_STEPS = 2

# Gives each window's target (n,) and its weight (n,), which is 0 to leave the window out.
Task = Callable[[WindowLabels], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Regression:
    """`parts` are the (layer, statistic) pairs that it reads. `ridge` is in units of variance.

    With `within_corpora`, each corpus has an intercept of its own, so nothing is gained by learning
    that its accent or its microphone goes with youth. New audio gets the average intercept. With
    `hinge`, a score may lie beyond its target at no cost, so the fit attends to the hard cases.
    """

    task: Task
    parts: Sequence[tuple[int, int]]
    ridge: float
    within_corpora: bool = False
    hinge: bool = False


def _child(labels: WindowLabels) -> tuple[np.ndarray, np.ndarray]:
    """Half of the weight is on the children's own corpora, where their sound gives nothing away.

    In the other half, women count most, since it is they who sound like children.
    """
    minors, adults = labels.oldest < FIRST_ADULT, labels.youngest >= FIRST_ADULT
    children = labels.oldest < FIRST_TEEN
    alike = minors | adults & np.isin(labels.corpora, labels.corpora[children])
    others = (adults & ~alike) * np.where(labels.genders == "m", 0.25, 1)
    weights = _normalised(labels.seconds * alike) + _normalised(labels.seconds * others)
    return np.select([children, minors], [1.0, 0.5], -1.0), weights


def _child_age(labels: WindowLabels) -> tuple[np.ndarray, np.ndarray]:
    return np.log(labels.ages), labels.seconds * (labels.oldest < FIRST_ADULT)


def _adult_age(labels: WindowLabels) -> tuple[np.ndarray, np.ndarray]:
    """Women count as much as men in each corpus. The root of the age evens out the errors."""
    weights = labels.weights * (labels.oldest >= FIRST_ADULT) * np.where(labels.degraded, 0.5, 1)
    for corpus in np.unique(labels.corpora):
        genders = [(labels.corpora == corpus) & (labels.genders == each) for each in "fm"]
        totals = np.array([weights[rows].sum() for rows in genders])
        for rows, total in zip(genders, totals, strict=True):
            weights[rows] *= min(totals.max() / max(total, 1e-12), MOST_REWEIGHTING)
    return np.sqrt(np.maximum(labels.ages, FIRST_ADULT)), weights


def _male(labels: WindowLabels) -> tuple[np.ndarray, np.ndarray]:
    return np.where(labels.genders == "m", 1.0, -1.0), labels.weights * (labels.genders != "")


def _degraded(labels: WindowLabels) -> tuple[np.ndarray, np.ndarray]:
    return labels.degraded.astype(float), labels.weights


# Each score is the average of its regressions. Each layer takes a different set of a new corpus's
# voices for children, so the child score averages many.
_CHILD_PARTS = [
    *((layer, MEAN) for layer in range(3, 9)),
    *((layer, DEVIATION) for layer in range(3, 7)),
]
SCORES = {
    "child": [Regression(_child, [part], 0.04, hinge=True) for part in _CHILD_PARTS],
    "child_age": [Regression(_child_age, [(layer, MEAN)], 0.1) for layer in range(3, 9)],
    "adult_age": [Regression(_adult_age, [(6, MEAN), (7, MEAN)], 0.05, within_corpora=True)],
    "male": [Regression(_male, [(4, MEAN)], 0.03)],
    "degraded": [Regression(_degraded, [(3, MEAN)], 0.1)],
}


@stored("window_scorer")
@dataclass(frozen=True)
class Scorer:
    """`weights` (scores, layers, 2, width) and `offsets` (scores,), in the order of SCORES."""

    weights: np.ndarray
    offsets: np.ndarray

    def scores(self, vectors: np.ndarray) -> np.ndarray:
        """Return (n, scores) for vectors (n, layers, 2, width)."""
        axes = (1, 2, 3)
        return np.tensordot(vectors.astype(np.float32), self.weights, (axes, axes)) + self.offsets


def named(scores: np.ndarray) -> dict[str, np.ndarray]:
    """The columns of (n, scores)."""
    return dict(zip(SCORES, scores.T, strict=True))


def fit_scorer(
    labels: WindowLabels, blocks: Blocks, layers: list[int]
) -> tuple[Scorer, np.ndarray]:
    """Also return the scores (n, scores) of the training windows, out of fold."""
    shape = next(iter(blocks())).shape[1:]
    corpora = labels.corpora[:, None] == np.unique(labels.corpora)
    # The last of the FOLDS + 1 fits leaves no fold out.
    weights = np.zeros((FOLDS + 1, len(SCORES), *shape), np.float32)
    offsets = np.zeros((FOLDS + 1, len(SCORES)))
    for score, regressions in enumerate(SCORES.values()):
        for regression in regressions:
            parts = [(layers.index(layer), statistic) for layer, statistic in regression.parts]
            targets, row_weights = regression.task(labels)
            if regression.hinge:
                row_weights = _within_margin(blocks, parts, targets, row_weights, regression.ridge)
            members = corpora if regression.within_corpora else corpora[:, :0]
            members = members - _normalised(row_weights) @ members
            others = np.column_stack([members, targets, np.ones(len(labels))])
            moments = _moments(blocks, parts, others, row_weights, labels.folds)
            total = moments.sum(axis=0)
            for fit, left_out in enumerate([*moments, 0]):
                solution = _solve(total - left_out, regression.ridge, members.shape[1])
                solution /= len(regressions)
                *pieces, rest = np.split(solution, shape[-1] * np.arange(1, len(parts) + 1))
                for part, piece in zip(parts, pieces, strict=True):
                    weights[fit, score][part] += piece
                offsets[fit, score] += rest[-1]

    held_out = np.zeros((len(labels), len(SCORES)))
    for rows, vectors in numbered(blocks):
        for fold in range(FOLDS):
            chosen = labels.folds[rows] == fold
            held_out[rows[chosen]] = Scorer(weights[fold], offsets[fold]).scores(vectors[chosen])
    return Scorer(weights[FOLDS], offsets[FOLDS]), held_out


def numbered(blocks: Blocks) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield each block with the numbers of its rows."""
    start = 0
    for vectors in blocks():
        yield np.arange(start, start + len(vectors)), vectors
        start += len(vectors)


def _within_margin(
    blocks: Blocks,
    parts: Sequence[tuple[int, int]],
    targets: np.ndarray,
    weights: np.ndarray,
    ridge: float,
) -> np.ndarray:
    """The weights of the windows that fall short of their targets, by Newton's method."""
    others, active = np.column_stack([targets, np.ones(len(targets))]), weights
    for _ in range(HINGE_STEPS):
        moments = _moments(blocks, parts, others, active, np.zeros(len(targets), int))[0]
        solution = _solve(moments, ridge, 0)
        scores = np.concatenate([_columns(each, parts) @ solution[:-1] for each in blocks()])
        active = weights * ((scores + solution[-1]) / targets < 1)
    return active


def _columns(vectors: np.ndarray, parts: Sequence[tuple[int, int]]) -> np.ndarray:
    return np.hstack([vectors[:, layer, statistic] for layer, statistic in parts], dtype=np.float32)


def _moments(
    blocks: Blocks,
    parts: Sequence[tuple[int, int]],
    others: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
) -> np.ndarray:
    """Each fold's weighted sum of z zᵀ, where z is a window's parts and then its `others`."""
    size = len(parts) * next(iter(blocks())).shape[-1] + others.shape[1]
    moments = np.zeros((FOLDS, size, size))
    for rows, vectors in numbered(blocks):
        terms = np.hstack([_columns(vectors, parts), others[rows]])
        terms *= np.sqrt(weights[rows, None])
        for fold in range(FOLDS):
            if len(chosen := terms[(folds[rows] == fold) & (weights[rows] > 0)]):
                moments[fold] += chosen.T @ chosen
    return moments


def _solve(moments: np.ndarray, ridge: float, unpenalised: int) -> np.ndarray:
    """The coefficients, then the intercept. The last two columns are the target and 1."""
    from scipy.linalg import cho_factor, cho_solve

    moments = moments / max(moments[-1, -1], 1e-12)
    means = moments[-1, :-1]
    covariance = moments[:-1, :-1] - np.outer(means, means)
    inputs, with_target = covariance[:-1, :-1], covariance[:-1, -1]
    ridges = np.repeat([ridge, 1e-3], [len(inputs) - unpenalised, unpenalised])
    np.fill_diagonal(inputs, inputs.diagonal() * (1 + ridges) + 1e-9)
    coefficients = cho_solve(cho_factor(inputs), with_target)
    return np.append(coefficients, means[-1] - means[:-1] @ coefficients)


def _normalised(weights: np.ndarray) -> np.ndarray:
    return weights / max(weights.sum(), 1e-12)
