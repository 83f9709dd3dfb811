"""Time derivatives of frames, by regression."""

import numpy as np

from voxage.base.compiled import compiled

FRAMES_PER_BLOCK = 128


@compiled
def fill_deltas(frames: np.ndarray, static: int, window: int) -> None:
    """Fill each group of `static` columns of (T, D) with the slope of the group before it.

    The slope is Σ n (x[t+n] − x[t−n]) / (2 Σ n²) for n up to `window`, with edge frames repeated.
    """
    count, dimension = frames.shape
    denominator = window * (window + 1) * (2 * window + 1) / 3
    # A block of one group is laid out flat, so that the regression is a few long vector loops.
    padded = np.empty((FRAMES_PER_BLOCK + 2 * window) * static, np.float32)
    slopes = np.empty(FRAMES_PER_BLOCK * static, np.float32)
    for target in range(static, dimension, static):
        for start in range(0, count, FRAMES_PER_BLOCK):
            rows = min(FRAMES_PER_BLOCK, count - start)
            for t in range(rows + 2 * window):
                row = np.uintp(min(max(start + t - window, 0), count - 1))
                for d in range(static):
                    padded[np.uintp(t * static + d)] = frames[row, np.uintp(target - static + d)]
            slopes[:] = 0
            for n in range(1, window + 1):
                later, earlier = padded[(window + n) * static :], padded[(window - n) * static :]
                weight = np.float32(n / denominator)
                for i in range(rows * static):
                    slopes[i] += weight * (later[i] - earlier[i])
            for t in range(rows):
                for d in range(static):
                    frames[start + t, np.uintp(target + d)] = slopes[np.uintp(t * static + d)]
