"""Telling whether windows hold two voices, in a space where one speaker's windows lie together."""

import numpy as np

from voxage.general.labels import Blocks, WindowLabels
from voxage.general.scores import MEAN, numbered

VOICE_LAYER, DIMENSIONS, RIDGE = 3, 32, 0.02


def fit_voice_space(labels: WindowLabels, blocks: Blocks, layer: int) -> np.ndarray:
    """Linear discriminant analysis (width, DIMENSIONS) of the speakers, for the means of `layer`.

    One speaker's windows, clean and degraded, have a variance of 1 in each dimension.
    """
    from scipy.linalg import eigh

    width = next(iter(blocks())).shape[-1]
    counts = np.bincount(labels.speaker_numbers)[:, None]
    sums, products = np.zeros((len(counts), width)), np.zeros((width, width))
    for rows, vectors in numbered(blocks):
        means = vectors[:, layer, MEAN].astype(np.float64)
        np.add.at(sums, labels.speaker_numbers[rows], means)
        products += means.T @ means
    within = (products - sums.T @ (sums / counts)) / max(len(labels) - len(counts), 1)
    np.fill_diagonal(within, within.diagonal() * (1 + RIDGE) + 1e-9)
    deviations = (sums - counts * sums.sum(axis=0) / len(labels)) / np.sqrt(counts)
    return eigh(deviations.T @ deviations, within)[1][:, -DIMENSIONS:].astype(np.float32)


def split_in_two(voices: np.ndarray) -> tuple[np.ndarray, float]:
    """The best split (n,) of two or more windows (n, d), and the distance between its sides.

    Of the distance, what chance would give to one speaker's windows is taken away.
    """
    centred = voices - voices.mean(axis=0)
    order = np.argsort(centred @ np.linalg.svd(centred, full_matrices=False)[2][0])
    sizes = np.arange(1, len(voices))
    chance = 1 / sizes + 1 / sizes[::-1]
    squares = np.square(centred[order].cumsum(axis=0)[:-1] * chance[:, None]).sum(axis=1)
    best = int(np.argmax(squares / chance))
    excess = squares[best] - chance[best] * voices.shape[1]
    return order.argsort() <= best, float(np.sqrt(max(excess, 0)))
