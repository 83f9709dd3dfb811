"""Age from words alone: ridge regression on TF-IDF. It shows when prompts give the age away."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.linalg import LinearOperator, lsqr

from voxage.backend.metrics import mean_absolute_error

WORD = re.compile(r"\w+")
PENALTIES = (100.0, 10.0, 3.0, 1.0, 0.3, 0.1, 0.01)
FOLDS = 5
MAX_TEXTS = 20_000


def predict_from_words(
    texts: Sequence[str],
    ages: np.ndarray,
    speakers: np.ndarray,
    test_texts: Sequence[str],
    seed: int,
) -> np.ndarray:
    """Fit and tune on the training texts, of two or more speakers, and predict the test texts."""
    generator = np.random.default_rng(seed)
    kept = np.sort(generator.permutation(len(texts))[:MAX_TEXTS])
    features, test_features = tf_idf([texts[index] for index in kept], test_texts)
    names, speaker = np.unique(speakers[kept], return_inverse=True)
    folds = (generator.permutation(len(names)) % FOLDS)[speaker]
    penalty = _choose_penalty(features, ages[kept], folds)
    weights, intercept = fit_ridge(features, ages[kept], penalty)
    return test_features @ weights + intercept


def tf_idf(texts: Sequence[str], test_texts: Sequence[str]) -> tuple[csr_array, csr_array]:
    """Rows of unit length. The vocabulary and its weights come from `texts` alone."""
    bags = [Counter(WORD.findall(text.casefold())) for text in chain(texts, test_texts)]
    frequency = Counter(chain.from_iterable(bags[: len(texts)]))
    column = {word: index for index, word in enumerate(frequency)}
    rarity = 1 + np.log((1 + len(texts)) / (1 + np.array(list(frequency.values()))))

    rows = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
    columns = np.array([column.get(word, -1) for bag in bags for word in bag], dtype=int)
    counts = np.array([count for bag in bags for count in bag.values()])
    rows, columns, counts = (values[columns >= 0] for values in (rows, columns, counts))
    weights = (1 + np.log(counts)) * rarity[columns]
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    matrix = csr_array((weights, (rows, columns)), shape=(len(bags), len(column)))
    return matrix[: len(texts)], matrix[len(texts) :]


def fit_ridge(features: csr_array, ages: np.ndarray, penalty: float) -> tuple[np.ndarray, float]:
    """Return weights and an intercept.

    The intercept is the median residual, so words that say nothing give the median baseline.
    """
    centre, transposed = features.mean(axis=0), features.T
    centred = LinearOperator(
        features.shape,
        matvec=lambda weights: features @ weights - centre @ weights,
        rmatvec=lambda residuals: transposed @ residuals - centre * residuals.sum(),
        dtype=float,
    )
    weights = lsqr(centred, ages - ages.mean(), damp=penalty**0.5, atol=1e-4, btol=1e-4)[0]
    return weights, float(np.median(ages - features @ weights))


def _choose_penalty(features: csr_array, ages: np.ndarray, folds: np.ndarray) -> float:
    predicted = np.empty((len(PENALTIES), len(ages)))
    for fold in np.unique(folds):
        held_out = folds == fold
        inside, outside = features[~held_out], features[held_out]
        for row, penalty in zip(predicted, PENALTIES, strict=True):
            weights, intercept = fit_ridge(inside, ages[~held_out], penalty)
            row[held_out] = outside @ weights + intercept
    return PENALTIES[np.argmin([mean_absolute_error(ages, row) for row in predicted])]
