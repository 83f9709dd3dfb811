"""I-vectors: a speaker's place in a low-dimensional subspace of the UBM's supervectors."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Self
from weakref import WeakKeyDictionary

import numpy as np

from voxage.gmm.total_variability import TotalVariability, train_total_variability
from voxage.plugins.parameters import check_number
from voxage_plugins.embedders._standardise import spread_sample

if TYPE_CHECKING:
    from voxage.embed.example import Example

# Training holds the statistics of this many examples at most: 270 MB for 512 × 26.
MOST_EXAMPLES = 5000


class IVector:
    """The total-variability embedding of Dehak et al. (2011), scaled to unit length.

    Parameters
    ----------
    rank : int
        The number of factors. It is lowered to the number of training examples, or to the size
        of a supervector, if either is less.
    iterations : int
        Of EM.
    random_state : int

    Attributes
    ----------
    matrix_ : array of shape (K, D, rank)
        The total-variability matrix, in the UBM's whitened space.
    """

    def __init__(self, rank: int = 200, iterations: int = 5, random_state: int = 0) -> None:
        self.rank = rank
        self.iterations = iterations
        self.random_state = random_state
        check_number("rank", rank, whole=True, most=1000)
        check_number("iterations", iterations, whole=True, most=1000)

    def fit(self, examples: Sequence[Example]) -> Self:
        occupancy, first = _whitened_statistics(spread_sample(examples, MOST_EXAMPLES))
        rank = min(self.rank, len(first), first[0].size)
        model = train_total_variability(occupancy, first, rank, self.iterations, self.random_state)
        self.matrix_ = model.matrix
        return self

    def transform(self, examples: Sequence[Example]) -> np.ndarray:
        """Return (len(examples), rank) float32."""
        ivectors = _prepared(self).ivectors(*_whitened_statistics(examples))
        # The prior shrinks a short example's vector, so its length says little about the speaker.
        lengths = np.linalg.norm(ivectors, axis=1, keepdims=True)
        return (ivectors / np.maximum(lengths, 1e-12)).astype(np.float32)


# Preparing a matrix costs as much as hundreds of i-vectors. That is not state to be stored, so it
# is kept here, for as long as its embedder lives.
_models: WeakKeyDictionary[IVector, TotalVariability] = WeakKeyDictionary()


def _prepared(embedder: IVector) -> TotalVariability:
    if embedder not in _models or _models[embedder].matrix is not embedder.matrix_:
        _models[embedder] = TotalVariability(embedder.matrix_)
    return _models[embedder]


def _whitened_statistics(examples: Iterable[Example]) -> tuple[np.ndarray, np.ndarray]:
    """Return occupancies (n, K) and first-order statistics about the UBM's means (n, K, D)."""
    occupancy, first = [], []
    for example in examples:
        ubm, statistics = example.ubm, example.statistics
        centred = statistics.first - statistics.occupancy[:, None] * ubm.means
        occupancy.append(statistics.occupancy)
        first.append(ubm.whiten(centred).astype(np.float32))
    return np.array(occupancy), np.array(first)
