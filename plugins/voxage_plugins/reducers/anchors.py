"""Anchor models (Dobry et al. 2009, section 3.4)."""

from typing import Self

import numpy as np
from scipy import sparse
from sklearn.utils import check_random_state

from voxage.backend.kernels import squared_distances
from voxage.backend.projection import Reducer

MAX_ITERATIONS = 100


class Anchors(Reducer):
    """Describe a speaker by the scores of a few well-spread training speakers' models.

    Equation 7's inner products approximate log-likelihood ratios against the UBM if the vectors
    are offsets from it, scaled by equation 8. So the vectors are not centred.

    Attributes
    ----------
    anchors_ : (n_components, d) array
        The training vector nearest to the centre of each k-means cluster.
    """

    rotation_invariant = True

    def __init__(self, n_components: int = 2, random_state: int | None = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        """Choose anchors among (n, d) vectors. Ages are not used."""
        X, _ = self.training_data(X, y)
        self.check_span(*X.shape)
        centred = X - X.mean(axis=0)  # the same distances, with less cancellation
        gram = centred @ centred.T
        seeds = spread_seeds(gram, self.n_components, check_random_state(self.random_state))
        self.anchors_ = X[np.sort(central_members(gram, seeds))]
        return self

    @property
    def affine_axes(self) -> np.ndarray:
        return self.anchors_

    def transform(self, X: np.ndarray) -> np.ndarray:
        """Score (n, d) vectors against every anchor (equation 7), giving (n, n_components)."""
        return self.checked(X) @ self.anchors_.T


def spread_seeds(gram: np.ndarray, count: int, random: np.random.RandomState) -> list[int]:
    """Draw distinct examples by k-means++, given their (n, n) inner products."""
    norms = gram.diagonal().astype(np.float64)
    # Never zero, so that copies of a seed can be drawn once nothing else is left.
    floor = 1e-12 * norms.mean() or 1.0
    nearest = np.full(len(gram), np.inf)
    seeds = [random.randint(len(gram))]
    while len(seeds) < count:
        last = seeds[-1]
        nearest = np.minimum(nearest, np.maximum(norms + norms[last] - 2 * gram[last], floor))
        nearest[last] = 0
        seeds.append(random.choice(len(gram), p=nearest / nearest.sum()))
    return seeds


def central_members(gram: np.ndarray, seeds: list[int]) -> np.ndarray:
    """Run Lloyd's k-means from `seeds`, and return the member nearest to each cluster's centre."""
    norms = gram.diagonal()
    clusters = _assign(squared_distances(gram[seeds], norms[seeds], norms))
    for _ in range(MAX_ITERATIONS):
        previous, clusters = clusters, _assign(_distances_to_centres(gram, clusters))
        if np.array_equal(previous, clusters):
            break
    distances = _distances_to_centres(gram, clusters)
    is_member = clusters == np.arange(len(seeds))[:, None]
    # Both members of a pair are equally near its centre: take the first, whatever the rounding.
    distances[is_member.sum(axis=1) == 2] = 0
    return np.where(is_member, distances, np.inf).argmin(axis=1)


def _distances_to_centres(gram: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """Return (k, n) squared distances from the clusters' means, without forming the means."""
    shares = (1 / np.bincount(clusters)[clusters]).astype(gram.dtype)
    examples = np.arange(len(gram))
    products = sparse.csr_array((shares, (clusters, examples))) @ gram
    centre_norms = np.bincount(clusters, shares * products[clusters, examples])
    return squared_distances(products, centre_norms, gram.diagonal())


def _assign(distances: np.ndarray) -> np.ndarray:
    """Return each example's nearest cluster. An empty one takes the worst-placed spare example."""
    clusters = distances.argmin(axis=0)
    misfit = distances.min(axis=0)
    for empty in np.setdiff1d(np.arange(len(distances)), clusters):
        has_company = np.bincount(clusters)[clusters] > 1
        clusters[np.where(has_company, misfit, -1).argmax()] = empty
    return clusters
