"""Matrices that may be too large to copy, or to hold in memory at all."""

import tempfile
from collections.abc import Iterator

import numpy as np

BLOCK_VALUES = 2**22
# Matrix products slow down on fewer rows.
LEAST_BLOCK_ROWS = 512
MOST_BYTES_IN_MEMORY = 3 * 2**30


def row_blocks(count: int, width: int) -> Iterator[slice]:
    """Slices that cover `count` rows of `width` values, some 16 MB at a time."""
    step = max(BLOCK_VALUES // width, LEAST_BLOCK_ROWS)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def large_matrix(count: int, width: int) -> np.ndarray:
    """An unfilled float32 matrix. Past 3 GB it lies in a nameless file under TMPDIR.

    The system then keeps as much of it in memory as there is room for.
    """
    if 4 * count * width <= MOST_BYTES_IN_MEMORY:
        return np.empty((count, width), dtype=np.float32)
    with tempfile.TemporaryFile() as file:
        # Writing the file, unlike filling a map of it, makes a full disk an ordinary error.
        for block in row_blocks(count, width):
            file.write(bytes(4 * width * (block.stop - block.start)))
        file.flush()
        return np.asarray(np.memmap(file, np.float32, "r+", shape=(count, width)))
