"""Leading eigenvectors of a weighted scatter matrix, from the smaller of its two sides.

For centred (n, d) vectors X and a graph Laplacian Z, the scatter is S = X' Z X (Dobry's
equation 4); without Z it is PCA's X' X. When d > n its eigenvectors are X' a, where Z X X' a = λ a,
so only n × n matrices are formed.
"""

import numpy as np
from scipy import linalg


def principal_axes(
    centred: np.ndarray, count: int, laplacian: np.ndarray | None = None
) -> np.ndarray:
    """Return the scatter's leading eigenvectors as (count, d) rows.

    Rows beyond the scatter's rank, as when vectors are repeated, are zero.
    """
    examples, dimensions = centred.shape
    if dimensions >= examples:
        return dual_axes(centred @ centred.T, count, laplacian).T @ centred
    weighted = centred if laplacian is None else laplacian @ centred
    values, axes = leading_eigenvectors(centred.T @ weighted, count)
    return np.ascontiguousarray((axes * _signs(weighted @ axes) * (values > 0)).T)


def dual_axes(gram: np.ndarray, count: int, laplacian: np.ndarray | None = None) -> np.ndarray:
    """Return (n, count) weights that combine centred vectors into unit eigenvectors of the scatter.

    `gram` holds the (n, n) inner products of those vectors, and may be overwritten.
    """
    if laplacian is None:
        values, weights = leading_eigenvectors(gram, count)
    else:
        # Z is singular along the all-ones vector only, to which centred vectors are orthogonal.
        # A constant added to Z thus leaves S alone and allows Z = L L', which serves as the
        # square root: the weights are L u, for the eigenvectors u of L' X X' L.
        definite = laplacian + laplacian.diagonal().mean() / len(laplacian)
        factor = linalg.cholesky(definite.T, lower=True, overwrite_a=True, check_finite=False)
        sygst = linalg.get_lapack_funcs("sygst", (gram,))
        reduced, _ = sygst(gram.T, factor, itype=3, lower=True, overwrite_a=True)
        values, vectors = leading_eigenvectors(reduced.T, count)
        weights = factor @ vectors
    lengths = np.sqrt(np.where(values > 0, values, np.inf))
    return weights * (_signs(weights) / lengths)


def leading_eigenvectors(matrix: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the largest eigenvalues (count,) and their eigenvectors (n, count).

    Reads the upper triangle of a positive semi-definite matrix, and may overwrite it. Eigenvalues
    that are lost in rounding come back as 0.
    """
    size = len(matrix)
    values = vectors = np.empty(0)
    if count <= size // 4:
        wanted = (size - count, size - 1)
        values, vectors = linalg.eigh(matrix.T, subset_by_index=wanted, check_finite=False)
    # Past a quarter it is quicker to find them all. LAPACK's search for a subset can also come
    # back short, when many eigenvalues are equal.
    if len(values) < count:
        values, vectors = linalg.eigh(matrix.T, driver="evd", overwrite_a=True, check_finite=False)
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count].copy()
    rounding = 8 * np.finfo(matrix.dtype).eps * values[0]
    return np.where(values > rounding, values, 0), vectors


def _signs(weights: np.ndarray) -> np.ndarray:
    """Point each axis at the example that weighs most in it, which no rotation of X changes."""
    return np.sign(weights[np.abs(weights).argmax(axis=0), np.arange(weights.shape[1])])
