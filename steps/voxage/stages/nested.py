"""Nested cross-validation: comparing systems on the training speakers alone.

Everything from the UBM on is trained again for each outer fold, without that fold's speakers.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from voxage.base.console import say
from voxage.config import BASE_VARIANT
from voxage.data.corpus_info import read_corpus_info
from voxage.data.examples import example_text
from voxage.embed.settings import CropSettings
from voxage.evaluation.bootstrap import Resamples, draw_counts, interval
from voxage.evaluation.predictions import Predictions, predictions_path
from voxage.evaluation.results import MEDIAN_BASELINE, TRANSCRIPT_BASELINE
from voxage.evaluation.transcripts import predict_from_words
from voxage.jobs.launch import Launch
from voxage.stages.dataset import Dataset
from voxage.stages.embedders import train_embedders
from voxage.stages.index import Variants, inherit
from voxage.stages.scoring import score
from voxage.stages.systems import Systems
from voxage.stages.ubm import train_ubms
from voxage.stages.vectors import make_vectors

COLUMNS = ("system", "mae", "mae_low", "mae_high", "change", "change_low", "change_high", "corpus")
# Only the ages of whole examples are compared.
ONLY_WHOLE_AGES = {"classifier": None, "crops": CropSettings(seconds=()), "select_by": "mae"}


def nested_results(
    variants: Variants, dataset: Dataset, features: Path, root: Path, repeats: int, launch: Launch
) -> Iterator[dict[str, Any]]:
    """Each system's MAE, and its paired change in percent from the first system's."""
    variants = {
        name: replace(variant, config=variant.config.model_copy(update=ONLY_WHOLE_AGES))
        for name, variant in inherit(variants, features, "make_mfcc.py").items()
    }
    config = variants[BASE_VARIANT].config
    usable = [dataset.feature_set(features, v.config.features).examples for v in variants.values()]
    names = np.array([name for name in dataset.examples if all(name in each for each in usable)])
    labels = dataset.labels(list(names))

    errors: dict[str, np.ndarray] = defaultdict(lambda: np.full((repeats, len(names)), np.nan))
    for repeat in range(repeats):
        folds = labels.folds(config.folds, config.seed + 1 + repeat)
        for fold in np.unique(folds):
            say(f"Repeat {repeat + 1} of {repeats}, outer fold {fold + 1}")
            held_out, folder = folds == fold, root / f"{repeat + 1}.{fold + 1}"
            train, test = dataset.subset(names[~held_out]), dataset.subset(names[held_out])
            predicted = dict(_systems(variants, train, test, features, folder, launch))
            for name, ages in (predicted | _baselines(train, test, config.seed)).items():
                errors[name][repeat, held_out] = np.abs(ages - labels.ages[held_out])

    complete = {name: each.mean(axis=0) for name, each in errors.items() if np.isfinite(each).all()}
    speakers = np.unique(labels.speakers, return_inverse=True)[1]
    resamples = Resamples(draw_counts(labels.speaker_count, config.seed), speakers)
    *totals, counts = resamples.totals([*complete.values(), np.ones(len(labels))])
    info = read_corpus_info(dataset.path.parent)
    corpus = info and ("synthetic" if info.synthetic else info.name)
    for name, total in zip(complete, totals, strict=True):
        mae, change = total / counts, 100 * (total / totals[0] - 1)
        values = (mae[0], *interval(mae), change[0], *interval(change))
        rounded = (None if value is None else round(float(value), 2) for value in values)
        yield dict(zip(COLUMNS, (name, *rounded, corpus), strict=True))


def _systems(
    variants: Variants, train: Dataset, test: Dataset, features: Path, root: Path, launch: Launch
) -> Iterator[tuple[str, np.ndarray]]:
    ubms, embedders, systems = root / "ubm", root / "embedders", root / "systems"
    train_ubms(variants, train, features, ubms, launch)
    train_embedders(variants, train, features, ubms, embedders, launch)
    for name, dataset in (("train", train), ("test", test)):
        make_vectors(variants, dataset, features, embedders, root / name, "training", launch)
    manifest = Systems(variants, train, embedders, root / "train", systems).train(launch)
    score(systems, test, root / "test", root / "predictions")
    for system in manifest.systems:
        path = predictions_path(root / "predictions", system.name)
        if (ages := Predictions.read(path, manifest.groups.names).predicted_age) is not None:
            yield system.name, ages


def _baselines(train: Dataset, test: Dataset, seed: int) -> dict[str, np.ndarray]:
    labels = train.labels(list(train.examples))
    found = {MEDIAN_BASELINE: np.full(len(test.examples), np.median(labels.ages))}
    known, new = (list(map(example_text, data.examples.values())) for data in (train, test))
    if all(known):
        predicted = predict_from_words(known, labels.ages, labels.speakers, new, seed)
        found[TRANSCRIPT_BASELINE] = predicted
    return found
