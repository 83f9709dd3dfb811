"""The fast path: likelihoods by matrix product, then pruned posteriors and their sums."""

import numpy as np

from voxage.base.compiled import compiled
from voxage.base.lanes import (
    LANES,
    Lanes,
    aligned_empty,
    bits_above,
    broadcast,
    larger,
    largest,
    load,
    store,
    trailing_zeros,
)
from voxage.gmm.model import Gmm

FRAMES_PER_BLOCK = 256  # A block's likelihoods stay in the second-level cache.
FRAMES_PER_FLUSH = 16 * FRAMES_PER_BLOCK  # float32 sums over this many keep six digits.
# OpenBLAS does not repack its operands for products of up to a million multiplications, so a
# block is multiplied in slabs if that brings it under the limit.
SLAB_SIZES, SMALL_PRODUCT = (32, 16, 8), 1_000_000
# A component is dropped from a frame if its log-likelihood is this far below the best one's.
PRUNING_BEAM = 7.5
_WORD = 64


def sum_monomials(gmm: Gmm, frames: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    """Return Σₜ γₜᵢ φ(xₜ) for the first `count` monomials, (K, count), and the log-likelihood."""
    basis, coefficients = gmm.monomials, gmm.coefficients
    used = max(count, len(coefficients))
    monomials = aligned_empty(FRAMES_PER_BLOCK, _round_up(used, LANES))
    monomials.fill(0)
    scores = aligned_empty(FRAMES_PER_BLOCK, _round_up(gmm.components, _WORD))
    scores[:, gmm.components :] = -np.inf
    sums = aligned_empty(gmm.components, _round_up(count, LANES))
    totals, log_likelihood = np.zeros((gmm.components, count)), 0.0

    for flush in range(0, len(frames), FRAMES_PER_FLUSH):
        stretch = np.ascontiguousarray(frames[flush : flush + FRAMES_PER_FLUSH], np.float32)
        sums.fill(0)
        for start in range(0, len(stretch), FRAMES_PER_BLOCK):
            block = stretch[start : start + FRAMES_PER_BLOCK]
            _expand(block, basis.centre, basis.scale, used, monomials)
            _multiply(monomials, coefficients, len(block), scores)
            log_likelihood += _add_posteriors(scores[: len(block)], monomials, sums)
        totals += sums[:, :count]
    return totals, log_likelihood


def _multiply(
    monomials: np.ndarray, coefficients: np.ndarray, rows: int, scores: np.ndarray
) -> None:
    """Compute at least the first `rows` rows of the scores."""
    slab = next((size for size in SLAB_SIZES if size * coefficients.size <= SMALL_PRODUCT), rows)
    rows, (terms, components) = _round_up(rows, slab), coefficients.shape
    np.matmul(
        monomials[:rows, :terms].reshape(-1, slab, terms),
        coefficients,
        out=scores[:rows, :components].reshape(-1, slab, components),
    )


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
            # An unsigned index spares the test for a negative one, which would stop vectorising.
            for i in range(dimension - lag):
                out[t, np.uintp(place + i)] = out[t, 1 + i] * out[t, np.uintp(1 + lag + i)]
            place += dimension - lag
            lag += 1


@compiled
def _add_posteriors(scores: np.ndarray, monomials: np.ndarray, sums: np.ndarray) -> float:
    """Add each frame's monomials to the components within the beam. Return the log-likelihood."""
    width = scores.shape[1]
    survivors = np.empty(width + 1, np.uintp)
    likelihoods = np.zeros((1, width), np.float32)
    log_likelihood = 0.0
    for t in range(len(scores)):
        peaks = load(scores, t, 0)
        for start in range(LANES, width, LANES):
            peaks = larger(peaks, load(scores, t, start))
        best = largest(peaks)

        count = _find_survivors(scores, t, best, survivors)
        for i in range(count):
            likelihoods[0, i] = scores[t, survivors[i]]
        for start in range(0, count, LANES):
            relative = larger(
                load(likelihoods, 0, start) - broadcast(best), broadcast(-PRUNING_BEAM)
            )
            store(likelihoods, 0, start, _exp_within_beam(relative))
        total = np.float32(0)
        for i in range(count):
            total += likelihoods[0, i]

        for i in range(count):
            k, posterior = survivors[i], broadcast(likelihoods[0, i] / total)
            for j in range(0, sums.shape[1], LANES):
                store(sums, k, j, load(sums, k, j) + posterior * load(monomials, t, j))
        log_likelihood += best + np.log(total)
    return log_likelihood


@compiled
def _find_survivors(scores: np.ndarray, row: int, best: float, found: np.ndarray) -> int:
    """List the columns of a row that are within the beam of its best, and return their number."""
    count = 0
    for start in range(0, scores.shape[1], _WORD):
        bits = np.uint64(0)
        for bit in range(0, _WORD, LANES):
            relative = load(scores, row, start + bit) - broadcast(best)
            bits |= bits_above(relative, broadcast(-PRUNING_BEAM)) << np.uint64(bit)
        # Taking four at a time, whether or not there are four, avoids most mispredicted branches.
        more = True
        while more:
            for _ in range(4):
                found[np.uintp(count)] = np.uint64(start) + trailing_zeros(bits)
                count += bits != 0
                bits &= bits - np.uint64(1)
            more = bits != 0
    return count


@compiled
def _exp_within_beam(x: Lanes) -> Lanes:
    """Return exp(x / 16)¹⁶ by Taylor's series, to five digits for x in [−PRUNING_BEAM, 0]."""
    one = result = broadcast(1)
    for order in range(7, 0, -1):
        result = one + result * (x * broadcast(1 / (16 * order)))
    for _ in range(4):
        result = result * result
    return result


def _round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
