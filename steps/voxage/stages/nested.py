"""cross_validate.py: predictions for every speaker, by systems that never heard them.

Everything from the UBM on is trained again for each outer fold, without that fold's speakers.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voxage.backend.labels import Labels
from voxage.base.console import say
from voxage.base.dry_run import before_work
from voxage.base.fingerprint import fingerprint
from voxage.config import BASE_VARIANT
from voxage.data.datadir import check_disjoint
from voxage.data.examples import originals_of
from voxage.evaluation.folds import join_folds
from voxage.evaluation.manifest import MANIFEST_NAME, Manifest
from voxage.evaluation.results import SELECTED
from voxage.evaluation.store import check_writable, is_current, write_predictions
from voxage.jobs.launch import Launch
from voxage.stages.dataset import Dataset
from voxage.stages.embedders import train_embedders
from voxage.stages.imported import ImportedVectors
from voxage.stages.index import Variant, Variants, inherit
from voxage.stages.scoring import ANY_CONDITION, EmbeddedSet, score
from voxage.stages.systems import STEP as SYSTEMS_STEP
from voxage.stages.systems import Systems
from voxage.stages.ubm import train_ubms
from voxage.stages.vectors import Purpose, make_vectors

# Writes a set's vectors to a folder. Copies for training are cut like the vectors in the last.
Embed = Callable[[Dataset, Path, Purpose, Path | None], None]


def variants_like(variants: Variants, systems: Path) -> Variants:
    """The settings that trained these systems, whichever steps they were given to."""
    return {
        name: Variant(each.config)
        for name, each in inherit(variants, systems, SYSTEMS_STEP).items()
    }


@dataclass(frozen=True)
class FromFeatures:
    """Fits the UBM and the embedders in each fold, or the embedders alone if `ubms` is given."""

    features: Path
    launch: Launch
    ubms: Path | None = None

    def usable(self, variants: Variants, dataset: Dataset) -> list[str]:
        configs = [
            each.config for each in inherit(variants, self.features, "make_mfcc.py").values()
        ]
        found = [dataset.feature_set(self.features, each.features).examples for each in configs]
        return [name for name in dataset.examples if all(name in each for each in found)]

    def fit(self, variants: Variants, train: Dataset, embedders: Path) -> Embed:
        ubms = self.ubms or embedders.with_name("ubm")
        if not self.ubms:
            train_ubms(variants, train, self.features, ubms, self.launch)
        train_embedders(variants, train, self.features, ubms, embedders, self.launch)
        return lambda dataset, folder, purpose, like: make_vectors(
            variants, dataset, self.features, embedders, folder, purpose, self.launch, like
        )


@dataclass(frozen=True)
class FromImported:
    """Imported vectors were made without the labels, so the folds only share them out."""

    vectors: ImportedVectors

    def usable(self, variants: Variants, dataset: Dataset) -> list[str]:
        return list(self.vectors.by_example)

    def fit(self, variants: Variants, train: Dataset, embedders: Path) -> Embed:
        return lambda dataset, folder, *_: self.vectors.write(variants, dataset, embedders, folder)


@dataclass(frozen=True)
class NestedRun:
    """`training_copies` and `testing_copies` are degraded copies of `dataset`."""

    variants: Variants
    dataset: Dataset
    source: FromFeatures | FromImported
    root: Path
    launch: Launch
    training_copies: Dataset | None = None
    testing_copies: Dataset | None = None

    def predict(self, repeats: int, folder: Path, trained: Path | None = None) -> None:
        """`trained` holds the same systems, trained on everyone, for the report to describe."""
        config = self.variants[BASE_VARIANT].config
        whole = Manifest.read(trained / MANIFEST_NAME) if trained else None
        systems = whole.against(config.reference).systems if whole else []
        check_writable(folder, [SELECTED, *(each.name for each in systems)], ANY_CONDITION)
        names = self.source.usable(self.variants, self.dataset)
        folds = {}
        for fold, train, test in self._splits(np.array(names), repeats):
            say(f"Outer fold {fold}: {len(test.examples)} of {len(names)} examples held out")
            folds[fold] = self._predict_fold(train, test, self.root / fold)

        wanted = fingerprint(
            [manifest.fingerprint for manifest, _ in folds.values()], repr(whole), config.reference
        )
        if not is_current(folder, wanted):
            before_work(f"{folder} is missing or out of date")
            skipped = len(self.dataset.examples) - len(names)
            joined = join_folds(folds, whole, config.reference, skipped, wanted)
            write_predictions(folder, *joined)

    def _splits(self, names: np.ndarray, repeats: int) -> Iterator[tuple[str, Dataset, Dataset]]:
        config, labels = self.variants[BASE_VARIANT].config, self.dataset.labels(list(names))
        for repeat in range(1, repeats + 1):
            folds = labels.folds(config.folds, config.seed + repeat)
            for fold in np.unique(folds):
                train, test = (self.dataset.subset(names[(folds == fold) == out]) for out in (0, 1))
                yield f"{repeat}.{fold + 1}", train, test

    def _predict_fold(self, train: Dataset, test: Dataset, root: Path) -> tuple[Manifest, Path]:
        embedders, systems, predictions = root / "embedders", root / "systems", root / "predictions"
        embed = self.source.fit(self.variants, train, embedders)

        def for_scoring(dataset: Dataset, name: str) -> EmbeddedSet:
            embed(dataset, root / name, "scoring", None)
            return EmbeddedSet.open(dataset, root / name)

        embed(train, root / "train", "training", None)
        degraded = None
        if copies := _copies_of(self.training_copies, train):
            degraded = copies, root / "degraded_train"
            embed(*degraded, "training", root / "train")
        labels = train.labels(list(train.examples))
        variants = {name: _trainable(each, labels) for name, each in self.variants.items()}
        Systems(variants, train, embedders, root / "train", systems, degraded).train(self.launch)

        copies = _copies_of(self.testing_copies, test)
        in_conditions = for_scoring(copies, "degraded_test") if copies else None
        return score(systems, for_scoring(test, "test"), in_conditions, predictions), predictions


def shared_ubms(dataset: Dataset, ubm_data: Path, ubms: Path) -> Path | None:
    """A UBM that was trained on other speakers serves every fold."""
    if ubm_data.resolve() == dataset.path.resolve():
        return None
    others = Dataset(ubm_data, dataset.settings).utterances
    check_disjoint({str(ubm_data): others, str(dataset.path): dataset.utterances})
    return ubms


def _trainable(variant: Variant, labels: Labels) -> Variant:
    """A fold may hold out all of a rare age group. Then it goes without the papers' classifier."""
    config = variant.config
    groups = labels.groups(config.group_edges)
    sets = labels.by_gender(config.gender_dependent).values()
    is_whole = all(
        len(set(groups.of_labels(labels.ages[rows]))) == len(groups.names) for rows in sets
    )
    changes = {} if is_whole or not config.regressor else {"classifier": None, "select_by": "mae"}
    return replace(variant, config=config.model_copy(update=changes))


def _copies_of(copies: Dataset | None, originals: Dataset) -> Dataset | None:
    names = originals_of(copies.examples, originals.examples) if copies else {}
    return copies.subset(names) if copies and names else None
