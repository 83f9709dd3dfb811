"""Nuisance attribute projection (Solomonoff, Campbell and Boardman 2005), followed by PCA."""

from typing import Self

import numpy as np
from sklearn.utils import check_consistent_length

from voxage.backend.linalg import principal_axes
from voxage.backend.projection import Projection
from voxage.plugins.parameters import check_number


class NAP(Projection):
    """Remove the directions in which a speaker's examples differ most, such as channel and words.

    Where no speaker has two examples there is nothing to remove, and this is PCA.

    Parameters
    ----------
    n_components : int
        The principal axes to keep of what remains.
    corank : int
        The directions to remove, though never more than a quarter of those the vectors span.
    """

    rotation_invariant = True

    def __init__(self, n_components: int = 2, corank: int = 10) -> None:
        self.n_components = n_components
        self.corank = corank

    def fit(
        self, X: np.ndarray, y: np.ndarray | None = None, groups: np.ndarray | None = None
    ) -> Self:
        """Fit to (n, d) vectors and their (n,) speakers. Ages are not used."""
        check_number("corank", self.corank, whole=True, allow_zero=True)
        X, _ = self.training_data(X, y)
        self.check_span(*X.shape)
        check_consistent_length(X, groups)
        centred = self.centre(X)
        nuisance = self._nuisance_axes(centred, np.arange(len(X)) if groups is None else groups)
        centred -= centred @ nuisance.T @ nuisance
        axes = principal_axes(centred, self.n_components)
        self.components_ = axes - axes @ nuisance.T @ nuisance  # Rounding leaves a trace.
        return self

    def _nuisance_axes(self, centred: np.ndarray, speakers: np.ndarray) -> np.ndarray:
        """The leading eigenvectors (k, d) of the scatter within speakers."""
        _, speaker_of, sizes = np.unique(speakers, return_inverse=True, return_counts=True)
        examples, dimensions = centred.shape
        count = min(self.corank, examples - len(sizes), min(examples - 1, dimensions) // 4)
        if count == 0:
            return centred[:0].copy()
        means = np.zeros((len(sizes), dimensions), centred.dtype)
        np.add.at(means, speaker_of, centred)
        means /= sizes[:, None]
        return principal_axes((centred - means[speaker_of])[sizes[speaker_of] > 1], count)
