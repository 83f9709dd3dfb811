"""Labelled vectors, with everything that the systems trained on them can share."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from voxage.backend.branches import Branch
from voxage.backend.fusion import fusion_weights
from voxage.backend.labels import Labels


class TrainingSet:
    def __init__(
        self, vectors: Sequence[np.ndarray], labels: Labels, folds: int, seed: int
    ) -> None:
        self.branches = [Branch(branch) for branch in vectors]
        self.labels = labels
        fold_of = labels.folds(folds, seed)
        self.training_masks = [fold_of != fold for fold in np.unique(fold_of)]

    @cached_property
    def weights(self) -> np.ndarray:
        return fusion_weights(self.branches, self.labels, self.training_masks)
