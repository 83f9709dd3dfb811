"""Whether group probabilities mean what they say."""

import numpy as np

BINS = 10
# Probabilities are stored to seven decimals, so a zero stands for anything below this.
SMALLEST_PROBABILITY = 1e-7


def brier_scores(probabilities: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Each example's squared distance from certainty in its true group, from 0 to 2."""
    return np.sum((probabilities - np.eye(probabilities.shape[1])[group]) ** 2, axis=1)


def log_losses(probabilities: np.ndarray, group: np.ndarray) -> np.ndarray:
    return -np.log(np.maximum(probabilities[np.arange(len(group)), group], SMALLEST_PROBABILITY))


def reliability(
    probability: np.ndarray, happened: np.ndarray, bins: int = BINS
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The mean probability, observed frequency and size of each occupied bin of equal width."""
    index = np.minimum((probability * bins).astype(int), bins - 1)
    index = np.unique(index, return_inverse=True)[1]
    sizes = np.bincount(index)
    return np.bincount(index, probability) / sizes, np.bincount(index, happened) / sizes, sizes


def calibration_error(probabilities: np.ndarray, group: np.ndarray) -> float:
    """The expected gap between the likeliest group's probability and how often it is right."""
    stated, observed, sizes = reliability(
        probabilities.max(axis=1), probabilities.argmax(axis=1) == group
    )
    return float(np.average(np.abs(stated - observed), weights=sizes))
