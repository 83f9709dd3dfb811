"""Time derivatives of frames, by regression."""

import numpy as np

from voxage.base.compiled import compiled


@compiled
def fill_deltas(frames: np.ndarray, static: int, window: int) -> None:
    """Fill each group of `static` columns of (T, D) with the slope of the group before it.

    The slope is Σ n (x[t+n] − x[t−n]) / (2 Σ n²) for n up to `window`, with edge frames repeated.
    """
    count, dimension = frames.shape
    denominator = window * (window + 1) * (2 * window + 1) / 3
    for target in range(static, dimension, static):
        source = target - static
        for t in range(count):
            for d in range(static):
                frames[t, target + d] = 0
            for n in range(1, window + 1):
                later, earlier = min(t + n, count - 1), max(t - n, 0)
                weight = np.float32(n / denominator)
                for d in range(static):
                    rise = frames[later, source + d] - frames[earlier, source + d]
                    frames[t, target + d] += weight * rise
