"""Choosing the weights with which a system's branches are joined."""

from collections.abc import Sequence

import numpy as np

from voxage.backend.branches import Branch


def fusion_weights(
    branches: Sequence[Branch], ages: np.ndarray, training_masks: Sequence[np.ndarray]
) -> np.ndarray:
    return np.full(len(branches), 1 / len(branches))
