"""The fast path: likelihoods by matrix product, then pruned posteriors and their sums."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from voxage.compiled import compiled
from voxage.gmm.model import Gmm
from voxage.lanes import LANES, aligned_zeros, bits_above, broadcast, larger, largest, load, store

FRAMES_PER_BLOCK = 256  # A block's likelihoods stay in the second-level cache.
FRAMES_PER_FLUSH = 16 * FRAMES_PER_BLOCK  # float32 sums over this many keep six digits.
# A component is dropped from a frame if its log-likelihood is this far below the best one's.
PRUNING_BEAM = 8.0
_WORD = 64


def sum_monomials(gmm: Gmm, frames: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    """Return Σₜ γₜᵢ φ(xₜ) for the first `count` monomials, (K, count), and the log-likelihood."""
    coefficients, basis = gmm.coefficients, gmm.monomials
    used = max(count, len(coefficients))
    rows = min(len(frames), FRAMES_PER_BLOCK)
    monomials = aligned_zeros(rows, _round_up(used, LANES))
    scores = aligned_zeros(rows, _round_up(gmm.components, _WORD))
    scores[:, gmm.components :] = -np.inf
    totals, log_likelihood = np.zeros((gmm.components, count)), 0.0

    for flush in range(0, len(frames), FRAMES_PER_FLUSH):
        stretch = np.ascontiguousarray(frames[flush : flush + FRAMES_PER_FLUSH], np.float32)
        sums = aligned_zeros(gmm.components, _round_up(count, LANES))
        for start in range(0, len(stretch), rows):
            block = stretch[start : start + rows]
            size = len(block)
            _expand(block, basis.centre, basis.scale, used, monomials)
            np.matmul(
                monomials[:size, : len(coefficients)],
                coefficients,
                out=scores[:size, : gmm.components],
            )
            log_likelihood += _add_posteriors(scores[:size], monomials, PRUNING_BEAM, sums)
        totals += sums[:, :count]
    return totals, log_likelihood


@compiled
def _expand(
    frames: np.ndarray, centre: np.ndarray, scale: np.ndarray, count: int, out: np.ndarray
) -> None:
    """Write the first `count` monomials of each frame."""
    dimension = frames.shape[1]
    for t in range(len(frames)):
        out[t, 0] = 1
        for i in range(dimension):
            out[t, 1 + i] = (frames[t, i] - centre[i]) / scale[i]
        place, lag = 1 + dimension, 0
        while place < count:
            for i in range(dimension - lag):
                out[t, np.uintp(place + i)] = out[t, 1 + i] * out[t, np.uintp(1 + lag + i)]
            place += dimension - lag
            lag += 1


@compiled
def _add_posteriors(
    scores: np.ndarray, monomials: np.ndarray, beam: float, sums: np.ndarray
) -> float:
    """Add each frame's monomials to the components within the beam. Return the log-likelihood."""
    width = scores.shape[1]
    survivors = np.empty(width, np.uintp)
    likelihoods = np.empty(width, np.float32)
    log_likelihood = 0.0
    for t in range(len(scores)):
        peaks = load(scores, t, 0)
        for start in range(LANES, width, LANES):
            peaks = larger(peaks, load(scores, t, start))
        best = largest(peaks)

        threshold = broadcast(best - beam)
        count = 0
        for start in range(0, width, _WORD):
            bits = np.uint64(0)
            for bit in range(0, _WORD, LANES):
                bits |= bits_above(load(scores, t, start + bit), threshold) << np.uint64(bit)
            while bits:
                survivors[count] = np.uint64(start) + trailing_zeros(bits)
                count += 1
                bits &= bits - np.uint64(1)

        total = np.float32(0)
        for i in range(count):
            likelihoods[i] = np.exp(scores[t, survivors[i]] - best)
            total += likelihoods[i]
        for i in range(count):
            k, posterior = survivors[i], broadcast(likelihoods[i] / total)
            for j in range(0, sums.shape[1], LANES):
                store(sums, k, j, load(sums, k, j) + posterior * load(monomials, t, j))
        log_likelihood += best + np.log(total)
    return log_likelihood


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
