"""The numbers of training examples at which the back end changes method, or refuses."""

import numpy as np

# LIBSVM holds a kernel matrix at 16 bytes a value, and a job needs about 4 GB at this size. Above
# it, SVMs and SVRs are solved in the primal, and a reducer learns from a sample of this size.
MOST_EXACT = 10_000
# A fold's machines learn from a sample of this size. Those that are kept learn from every example.
MOST_IN_A_FOLD = 50_000
# For a kernel machine that has no `dual`, and so can only be solved exactly.
MOST_WITHOUT_A_DUAL = 20_000
MOST_EXAMPLES = 5_000_000


def sample_rows(mask: np.ndarray, most: int, seed: int) -> np.ndarray:
    """The sorted indices of a mask, or of a random sample of it if it has more than `most`."""
    rows = np.flatnonzero(mask)
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
