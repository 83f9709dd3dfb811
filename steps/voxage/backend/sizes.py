"""The numbers of training examples at which the back end changes method, or refuses."""

import numpy as np

from voxage.base.blocks import MOST_BYTES_IN_MEMORY

# LIBSVM holds a kernel matrix at 16 bytes a value, and a job needs about 4 GB at this size. Above
# it, SVMs and SVRs are solved in the primal, and a reducer learns from a sample of this size.
MOST_EXACT = 10_000
# A fold's machines learn from a sample of this size. Those that are kept learn from every example.
MOST_IN_A_FOLD = 50_000
# The examples whose images span the features that approximate a kernel.
LANDMARKS = 2500
# For a kernel machine that has no `dual`, and so can only be solved exactly.
MOST_WITHOUT_A_DUAL = 20_000
MOST_EXAMPLES = 5_000_000


def job_bytes(examples: int, dimension: int) -> int:
    """A generous guess at the memory that one job takes to train on these."""
    # The vectors, and their features or a centred copy. Larger matrices lie on disk.
    widths = dimension, dimension + LANDMARKS
    rows = sum(min(4 * examples * width, MOST_BYTES_IN_MEMORY) for width in widths)
    return 2**28 + rows + 36 * min(examples, MOST_EXACT) ** 2


def sample_rows(mask: np.ndarray, most: int, seed: int) -> np.ndarray:
    """The sorted indices of a mask, or of a random sample of it if it has more than `most`."""
    rows = np.flatnonzero(mask)
    if len(rows) <= most:
        return rows
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
