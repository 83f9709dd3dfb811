"""Labelled vectors, with everything that the systems trained on them can share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxage.backend.branches import Branch
from voxage.backend.fusion import fusion_weights
from voxage.backend.labels import Labels


@dataclass(frozen=True)
class Split:
    """Masks (n,) of the rows to train on and the rows to score."""

    data: "TrainingSet"
    training: np.ndarray
    held_out: np.ndarray

    @cached_property
    def weights(self) -> np.ndarray:
        """The branches' weights. They are fitted to ages, so only to the training rows'."""
        data = self.data
        return fusion_weights(data.branches, data.labels, self.training, data.seed)


class TrainingSet:
    """Vectors (n, d) for each branch, split into folds.

    Rows outside `labels.fitted`, such as degraded copies, are only scored, in their speaker's fold.
    """

    def __init__(
        self, vectors: Sequence[np.ndarray], labels: Labels, folds: int, seed: int
    ) -> None:
        trainable = labels.fitted
        self.branches = [Branch(branch, trainable) for branch in vectors]
        self.labels, self.seed = labels, seed
        fold_of = labels.folds(folds, seed)
        self.folds = [
            Split(self, trainable & (fold_of != fold), fold_of == fold)
            for fold in np.unique(fold_of)
        ]
        self.whole = Split(self, trainable, np.zeros_like(trainable))

    @property
    def weights(self) -> np.ndarray:
        return self.whole.weights
