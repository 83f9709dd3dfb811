"""Degraded copies of the training examples, joined to their originals' labels."""

from collections.abc import Sequence
from pathlib import Path

from voxage.base.dry_run import StaleError
from voxage.data.examples import originals_of
from voxage.stages.dataset import Dataset
from voxage.stages.index import Variants
from voxage.stages.sweeps import LabelledShards
from voxage.stages.vectors import STEP, StoredVectors, stored_vectors


class Copies:
    def __init__(
        self, variants: Variants, originals: Dataset, data: Path | Dataset, vectors: Path
    ) -> None:
        _, dataset, found = stored_vectors(variants, data, vectors)
        self.folder = vectors
        self.vectors = {(each.embedder, each.segmentation): each for each in found.values()}
        self.original_of = originals_of(dataset.examples, originals.examples)
        if not self.original_of:
            raise StaleError(f"{dataset.path} holds no copy of {originals.path}", "augment_data.py")

    def vectors_like(self, originals: Sequence[StoredVectors]) -> list[StoredVectors]:
        """For each branch, the copies' vectors that were made in the same way."""
        try:
            return [self.vectors[each.embedder, each.segmentation] for each in originals]
        except KeyError:
            cause = f"{self.folder} was not made --like the training vectors"
            raise StaleError(cause, STEP) from None

    def labelled(
        self, vectors: Sequence[StoredVectors], originals: LabelledShards
    ) -> LabelledShards:
        usable = set(originals.examples)
        names = [name for name in vectors[0].examples if self.original_of.get(name) in usable]
        rows = originals.positions([self.original_of[name] for name in names])
        shards = tuple(each.shards for each in vectors)
        return LabelledShards(shards, tuple(names), originals.labels[rows])
