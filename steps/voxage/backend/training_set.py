"""Labelled vectors, with everything that the systems trained on them can share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from voxage.backend.branches import Branch
from voxage.backend.fusion import fusion_weights
from voxage.backend.labels import Labels
from voxage.backend.sizes import MOST_EXACT


@dataclass(frozen=True)
class Split:
    """Masks (n,) of the rows to train on and the rows to score."""

    data: "TrainingSet"
    training: np.ndarray
    held_out: np.ndarray

    @property
    def seed(self) -> int:
        return self.data.seed

    @property
    def is_large(self) -> bool:
        """A fold is solved as the whole set is, so that its errors speak for the kept machines."""
        return self.data.labels.fitted.sum() > MOST_EXACT

    @cached_property
    def weights(self) -> np.ndarray:
        """The branches' weights. They are fitted to ages, so only to the training rows'."""
        data = self.data
        return fusion_weights(data.branches, data.labels, self.training, data.seed)


class TrainingSet:
    """Vectors (n, d) for each branch, split into folds.

    Rows outside `labels.fitted`, such as degraded copies, are only scored, in their speaker's fold.
    If `labels` describe only some of the vectors, `rows` has their indices, which saves a copy.
    """

    def __init__(
        self,
        vectors: Sequence[np.ndarray],
        labels: Labels,
        folds: int,
        seed: int,
        rows: np.ndarray | None = None,
    ) -> None:
        trainable = labels.fitted
        self.branches = [Branch(branch, trainable, rows) for branch in vectors]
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
