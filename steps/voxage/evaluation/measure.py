"""Every metric of one table of predictions, overall and by subset."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from voxage.backend.metrics import ratio
from voxage.data.groups import AgeGroups
from voxage.data.utterance import GENDERS
from voxage.evaluation import calibration, resampled
from voxage.evaluation.bootstrap import Resamples
from voxage.evaluation.predictions import Predictions
from voxage.evaluation.results import ALL

SPEECH_EDGES = (0, 2, 4, 8, 15, 30, 60, 120, 240, np.inf)
MONTHS = 12

Measurement = tuple[str, str, np.ndarray]  # subset, metric and estimate


class Estimate(NamedTuple):
    values: np.ndarray
    examples: int


def measure(
    predictions: Predictions, resamples: Resamples, groups: AgeGroups, *, rank: bool = True
) -> dict[tuple[str, str], Estimate]:
    """Estimate each metric by (subset, metric), leaving out those that are undefined.

    `rank` adds Spearman's correlation, which costs as much as all the others together.
    """
    subsets = _subsets(predictions)
    measurements = list(_averages(predictions, resamples, subsets))
    if (ages := predictions.predicted_age) is not None:
        measurements += _regression(predictions.age, ages, resamples, rank)
        measurements += _classification(predictions, groups.index(ages), resamples, "mapped_")
    if predictions.predicted_group is not None:
        measurements += _classification(predictions, predictions.predicted_group, resamples, "")
    if predictions.scores is not None:
        measurements += _detection(predictions, predictions.scores, resamples, subsets)
    if predictions.probabilities is not None:
        measurements += _calibration(predictions.probabilities, predictions.group, resamples)
    if predictions.predicted_gender is not None:
        measurements += _gender(predictions.gender, predictions.predicted_gender, resamples)

    thin = {name for name, rows in subsets.items() if not resamples.of(rows).supports_interval}
    return {
        (subset, metric): Estimate(
            resamples.without_interval(values[0]) if subset in thin else values,
            int(subsets[subset].sum()),
        )
        for subset, metric, values in measurements
        if np.isfinite(values[0])
    }


def _subsets(predictions: Predictions) -> dict[str, np.ndarray]:
    subsets = {ALL: np.ones(len(predictions.id), dtype=bool)}
    for gender in GENDERS:
        subsets[f"gender={gender}"] = predictions.gender == gender
    for index, name in enumerate(predictions.group_names):
        subsets[f"group={name}"] = predictions.group == index
    seconds = predictions.speech_seconds
    for low, high in pairwise(SPEECH_EDGES):
        name = f"{low}+" if high == np.inf else f"{low}..<{high}" if low else f"<{high}"
        subsets[f"speech={name}"] = (low <= seconds) & (seconds < high)
    return {name: rows for name, rows in subsets.items() if rows.any()}


def _averages(
    predictions: Predictions, resamples: Resamples, subsets: dict[str, np.ndarray]
) -> Iterator[Measurement]:
    """The metrics that are a mean over examples, which every subset gets."""
    age, low, high = predictions.age, predictions.age_low, predictions.age_high
    terms: dict[str, np.ndarray] = {}
    if predictions.predicted_age is not None:
        error = predictions.predicted_age - age
        terms |= {"mae": np.abs(error), "bias": error, "within_12_months": np.abs(error) <= 1}
    if low is not None and high is not None and np.isfinite(high - low).all():
        terms |= {"interval_coverage": (low <= age) & (age <= high), "interval_width": high - low}
    if predictions.predicted_group is not None:
        terms["accuracy"] = predictions.predicted_group == predictions.group
    if not terms:
        return
    means = resampled.means(resamples, np.stack([*terms.values()]), np.stack([*subsets.values()]))
    for subset, subset_means in zip(subsets, means, strict=True):
        for metric, values in zip(terms, subset_means, strict=True):
            yield subset, metric, values
            if (subset, metric) == (ALL, "mae"):
                yield ALL, "mae_months", MONTHS * values


def _regression(
    age: np.ndarray, predicted: np.ndarray, resamples: Resamples, rank: bool
) -> Iterator[Measurement]:
    # No resample can exceed the sample's own maximum, so the bootstrap gives it no interval.
    worst = resamples.without_interval(np.abs(predicted - age).max())
    yield ALL, "max_error", worst
    yield ALL, "max_error_months", MONTHS * worst
    yield ALL, "pearson", resampled.pearson(resamples, age, predicted)
    if rank:
        yield ALL, "spearman", resampled.spearman(resamples, age, predicted)


def _classification(
    predictions: Predictions, predicted: np.ndarray, resamples: Resamples, prefix: str
) -> Iterator[Measurement]:
    names = predictions.group_names
    confusion = resampled.confusions(resamples, predictions.group, predicted, len(names))
    precision, recall = resampled.precision_and_recall(confusion)
    yield ALL, f"{prefix}precision", precision
    yield ALL, f"{prefix}recall", recall
    for actual, row in zip(names, confusion, strict=True):
        for name, share in zip(names, ratio(row, row.sum(axis=0)), strict=True):
            yield f"group={actual}", f"{prefix}confusion:{name}", share


def _detection(
    predictions: Predictions,
    scores: np.ndarray,
    resamples: Resamples,
    subsets: dict[str, np.ndarray],
) -> Iterator[Measurement]:
    """Each group against the rest (Dobry, section 5.3.1), pooled and within each gender."""
    gender_means = []
    for subset, rows in subsets.items():
        if subset != ALL and not subset.startswith("gender="):
            continue
        rates = []
        for index, name in enumerate(predictions.group_names):
            scored = rows & np.isfinite(scores[:, index])
            is_target, members = predictions.group[scored] == index, resamples.of(scored)
            if is_target.all() or not is_target.any():
                continue
            rate = resampled.equal_error_rates(members, scores[scored, index], is_target)
            rates.append(rate)
            if not all(members.of(side).supports_interval for side in (is_target, ~is_target)):
                rate = resamples.without_interval(rate[0])
            yield subset, f"eer:{name}", rate
        if rates:
            mean = resampled.mean_of_defined(np.stack(rates))
            yield subset, "mean_eer", mean
            if subset != ALL:
                gender_means.append(mean)
    if gender_means:
        yield ALL, "gender_mean_eer", np.mean(gender_means, axis=0)


def _calibration(
    probabilities: np.ndarray, group: np.ndarray, resamples: Resamples
) -> Iterator[Measurement]:
    probabilities = np.nan_to_num(probabilities)  # a group that has no classifier
    losses = [
        calibration.brier_scores(probabilities, group),
        calibration.log_losses(probabilities, group),
    ]
    brier, log_loss = resampled.means(resamples, np.stack(losses), np.ones((1, len(group))))[0]
    yield ALL, "brier", brier
    yield ALL, "log_loss", log_loss
    # Resampling inflates a sum of absolute gaps, so its percentiles would mislead.
    error = calibration.calibration_error(probabilities, group)
    yield ALL, "calibration_error", resamples.without_interval(error)


def _gender(
    gender: np.ndarray, predicted: np.ndarray, resamples: Resamples
) -> Iterator[Measurement]:
    known = (gender != "") & (predicted != "")
    if known.any():
        accuracy = resampled.means(resamples, (gender == predicted)[None], known[None])
        yield ALL, "gender_accuracy", accuracy[0, 0]
