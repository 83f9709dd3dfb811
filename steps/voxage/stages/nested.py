"""Nested cross-validation: comparing systems on the training speakers alone.

Stages 3 to 5 are run again for each outer fold, so nothing that predicts a speaker has heard them.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from voxage.base.configuration.validate import validate
from voxage.base.console import say
from voxage.base.records import read_artifact
from voxage.config import Config
from voxage.data.corpus_info import read_corpus_info
from voxage.data.examples import example_text
from voxage.embed.store import WHOLE, read_view
from voxage.evaluation.bootstrap import Resamples, draw_counts, interval
from voxage.evaluation.results import MEDIAN_BASELINE, TRANSCRIPT_BASELINE
from voxage.evaluation.transcripts import predict_from_words
from voxage.jobs.launch import Launch
from voxage.model.model import Model
from voxage.stages.dataset import Dataset
from voxage.stages.embedders import train_embedders
from voxage.stages.plan import Plan
from voxage.stages.systems import Systems
from voxage.stages.ubm import train_ubms
from voxage.stages.vectors import make_vectors, stored_vectors

COLUMNS = ("system", "mae", "mae_low", "mae_high", "change", "change_low", "change_high", "corpus")
# Only the ages of whole examples are compared.
ONLY_WHOLE_AGES = {"classifier": False, "crops": {"seconds": []}}


def nested_results(
    config: Config, dataset: Dataset, features: Path, root: Path, repeats: int, launch: Launch
) -> Iterator[dict[str, Any]]:
    """Each system's MAE, and its paired change in percent from the first system's."""
    variants = {name: changes | ONLY_WHOLE_AGES for name, changes in config.variants.items()}
    changed = config.model_dump() | ONLY_WHOLE_AGES | {"select_by": "mae", "variants": variants}
    plan = Plan(validate(Config, changed, "the settings for cross-validation"))
    usable = [dataset.featured(features / name).examples for name in plan.front_ends]
    names = np.array([name for name in dataset.examples if all(name in each for each in usable)])
    labels = dataset.labels(list(names))

    errors: dict[str, np.ndarray] = defaultdict(lambda: np.full((repeats, len(names)), np.nan))
    for repeat in range(repeats):
        folds = labels.folds(config.folds, config.seed + 1 + repeat)
        for fold in np.unique(folds):
            say(f"Repeat {repeat + 1} of {repeats}, outer fold {fold + 1}")
            held_out, folder = folds == fold, root / f"{repeat + 1}.{fold + 1}"
            train, test = dataset.subset(names[~held_out]), dataset.subset(names[held_out])
            predicted = dict(_systems(plan, train, test, features, folder, launch))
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
    plan: Plan, train: Dataset, test: Dataset, features: Path, root: Path, launch: Launch
) -> Iterator[tuple[str, np.ndarray]]:
    ubms, embedders = root / "ubm", root / "embedders"
    train_ubms(plan, train, features, ubms, launch)
    train_embedders(plan, train, features, ubms, embedders, launch)
    for name, dataset in (("train", train), ("test", test)):
        make_vectors(plan, dataset, features, embedders, root / name, "training", launch)
    systems = Systems(plan, train, embedders, root / "train", root / "systems")
    systems.train(launch)

    genders = test.labels(list(test.examples)).genders
    for family, task in zip(plan.families, systems.family_tasks, strict=True):
        stored = [stored_vectors(each, test, embedders, root / "test") for each in family.branches]
        examples = read_view([each.shards for each in stored], WHOLE).embedded
        for output in task.outputs.values():
            ages = read_artifact(output.path, Model).system.estimate(examples, genders).ages
            if ages is not None:
                yield output.settings["system"], ages[:, 0]


def _baselines(train: Dataset, test: Dataset, seed: int) -> dict[str, np.ndarray]:
    labels = train.labels(list(train.examples))
    found = {MEDIAN_BASELINE: np.full(len(test.examples), np.median(labels.ages))}
    known, new = (list(map(example_text, data.examples.values())) for data in (train, test))
    if all(known):
        predicted = predict_from_words(known, labels.ages, labels.speakers, new, seed)
        found[TRANSCRIPT_BASELINE] = predicted
    return found
