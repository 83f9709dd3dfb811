"""Nested cross-validation: comparing systems on the training speakers alone.

Each outer fold is predicted by a system that was tuned, fused and calibrated without it. The
vectors are those of stage 4, so the UBM and the embedders have heard every fold, without its ages.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from voxage.backend.labels import Labels
from voxage.backend.system import System
from voxage.backend.tiers import TierTrainer
from voxage.console import progress
from voxage.evaluation.bootstrap import Resamples, draw_counts, interval
from voxage.evaluation.results import MEDIAN_BASELINE, TRANSCRIPT_BASELINE
from voxage.evaluation.transcripts import predict_from_words
from voxage.pipeline.systems import Systems
from voxage.storage.vectors import WHOLE, read_view
from voxage.tasks.systems import FamilyTask

COLUMNS = ("system", "mae", "mae_low", "mae_high", "change", "change_low", "change_high", "corpus")


def nested_results(systems: Systems, repeats: int) -> Iterator[dict[str, Any]]:
    """Each system's MAE, and its paired change in percent from the first system's."""
    config = systems.plan.config
    tasks = [task for task in systems.family_tasks if task.outputs and task.config.regressor]
    examples, labels = tasks[0].data.examples, tasks[0].data.labels
    masks = [
        folds == fold
        for folds in (labels.folds(config.folds, config.seed + 1 + run) for run in range(repeats))
        for fold in np.unique(folds)
    ]
    texts = [" ".join(u.text or "" for u in systems.dataset.examples[name]) for name in examples]

    errors: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(labels)))
    with progress("outer folds", len(masks)) as show:
        for done, held_out in enumerate(masks, 1):
            predicted = {name: ages for task in tasks for name, ages in _systems(task, held_out)}
            predicted |= _baselines(labels, np.array(texts), held_out, config.seed)
            for name, ages in predicted.items():
                errors[name][held_out] += np.abs(ages - labels.ages[held_out]) / repeats
            show(done)

    speakers = np.unique(labels.speakers, return_inverse=True)[1]
    resamples = Resamples(draw_counts(labels.speaker_count, config.seed), speakers)
    *totals, counts = resamples.totals([*errors.values(), np.ones(len(labels))])
    corpus = "synthetic" if tasks[0].training.synthetic else systems.corpus and systems.corpus.name
    for name, total in zip(errors, totals, strict=True):
        mae, change = total / counts, 100 * (total / totals[0] - 1)
        values = (mae[0], *interval(mae), change[0], *interval(change))
        rounded = (None if value is None else round(float(value), 2) for value in values)
        yield dict(zip(COLUMNS, (name, *rounded, corpus), strict=True))


def _systems(task: FamilyTask, held_out: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    data, config = task.data, task.config.model_copy(update={"classifier": None})
    examples, labels = read_view(data.shards, WHOLE).embedded, data.labels
    trainer = TierTrainer(
        examples[~held_out], labels[~held_out], data.gender_dependent, data.folds, data.seed
    )
    for dimension, tier in trainer.train(config, task.reduction).items():
        ages = System([tier]).estimate(examples[held_out], labels.genders[held_out]).ages
        assert ages is not None
        yield task.outputs[dimension].path.parent.name, ages[:, 0]


def _baselines(
    labels: Labels, texts: np.ndarray, held_out: np.ndarray, seed: int
) -> dict[str, np.ndarray]:
    training = labels[~held_out]
    found = {MEDIAN_BASELINE: np.full(held_out.sum(), np.median(training.ages))}
    if all(text.strip() for text in texts):
        found[TRANSCRIPT_BASELINE] = predict_from_words(
            list(texts[~held_out]), training.ages, training.speakers, list(texts[held_out]), seed
        )
    return found
