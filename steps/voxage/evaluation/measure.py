"""Every metric of one table of predictions, overall and by subset.

docs/methods/evaluation.md says how each one treats a label that is a range.
"""

from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from voxage.backend.metrics import ratio
from voxage.data.groups import AgeGroups
from voxage.data.utterance import GENDERS
from voxage.evaluation import calibration, resampled
from voxage.evaluation.bootstrap import Resamples
from voxage.evaluation.predictions import NO_GROUP, Predictions
from voxage.evaluation.results import ALL

SPEECH_EDGES = (0, 2, 4, 8, 15, 30, 60, 120, 240, np.inf)
MONTHS = 12


class Estimate(NamedTuple):
    values: np.ndarray
    examples: int


Estimates = dict[tuple[str, str], Estimate]
Measurements = Iterator[tuple[str, str, Estimate]]  # subset, metric and estimate


def measure(
    table: Predictions, resamples: Resamples, groups: AgeGroups, *, rank: bool = True
) -> Estimates:
    """Estimate each metric by (subset, metric), leaving out those that are undefined.

    `rank` adds Spearman's correlation, which costs as much as all the others together.
    """
    sample = _Sample(resamples, _subsets(table))
    grouped = sample.where(table.group != NO_GROUP)
    parts = [_label_counts(sample, table)]
    if table.predicted_age is not None:
        parts.append(_ages(sample, table, table.predicted_age, groups, "", rank))
    if table.age_low is not None and table.age_high is not None:
        parts.append(_intervals(sample, table, table.age_low, table.age_high))
    if table.withheld is not None:
        parts.append(_answers(sample, table.answered, table.withheld != ""))
    if table.probabilities is not None:
        parts.append(_calibration(grouped.where(table.answered), table.probabilities, table.group))
    if table.regressor_age is not None:
        parts.append(_ages(sample, table, table.regressor_age, groups, "regressor_", False))
    if (decided := table.predicted_group) is not None:
        classified = grouped.where(decided != NO_GROUP)
        parts.append(classified.means({"accuracy": decided == table.group}))
        parts.append(_classification(classified, table, decided, ""))
    if table.group_scores is not None:
        parts.append(_detection(grouped, table, table.group_scores))
    if (inferred := table.predicted_gender) is not None:
        known = sample.overall.where((table.gender != "") & (inferred != ""))
        parts.append(known.means({"gender_accuracy": table.gender == inferred}))
    return {
        (subset, metric): estimate
        for subset, metric, estimate in chain(*parts)
        if np.isfinite(estimate.values[0])
    }


class _Sample:
    """The examples that a metric is defined for, as a mask for each subset that has any."""

    def __init__(self, resamples: Resamples, subsets: dict[str, np.ndarray]) -> None:
        self.resamples = resamples
        self.subsets = {name: rows for name, rows in subsets.items() if rows.any()}
        self.rows = subsets[ALL]
        self._all_subsets = subsets
        self._thin = {n for n, rows in subsets.items() if not resamples.of(rows).supports_interval}

    def where(self, rows: np.ndarray) -> "_Sample":
        return _Sample(self.resamples, {n: each & rows for n, each in self._all_subsets.items()})

    @property
    def overall(self) -> "_Sample":
        return _Sample(self.resamples, {ALL: self.rows})

    @property
    def members(self) -> Resamples:
        return self.resamples.of(self.rows)

    def estimate(self, values: np.ndarray | float, subset: str = ALL) -> Estimate:
        """A lone value gets no interval, nor does a subset with few speakers."""
        if np.ndim(values) == 0 or subset in self._thin:
            values = self.resamples.without_interval(np.ravel(values)[0])
        return Estimate(np.asarray(values), int(np.count_nonzero(self._all_subsets[subset])))

    def means(self, terms: dict[str, np.ndarray]) -> Measurements:
        """The metrics that are a mean over examples, which every subset gets."""
        if self.subsets:
            values = np.where(self.rows, np.stack([*terms.values()]), 0)
            means = resampled.means(self.resamples, values, np.stack([*self.subsets.values()]))
            for subset, subset_means in zip(self.subsets, means, strict=True):
                for metric, each in zip(terms, subset_means, strict=True):
                    yield subset, metric, self.estimate(each, subset)


def _subsets(table: Predictions) -> dict[str, np.ndarray]:
    subsets = {ALL: np.ones(len(table.id), dtype=bool)}
    if table.corpus is not None:
        for corpus in filter(None, np.unique(table.corpus)):
            subsets[f"corpus={corpus}"] = table.corpus == corpus
    for gender in GENDERS:
        subsets[f"gender={gender}"] = table.gender == gender
    for index, name in enumerate(table.group_names):
        subsets[f"group={name}"] = table.group == index
    for low, high in pairwise(SPEECH_EDGES):
        name = f"{low}+" if high == np.inf else f"{low}..<{high}" if low else f"<{high}"
        subsets[f"speech={name}"] = (low <= table.speech_seconds) & (table.speech_seconds < high)
    return subsets


def _label_counts(sample: _Sample, table: Predictions) -> Measurements:
    is_range = np.ptp(table.bounds, axis=0) > 0
    yield ALL, "range_labels", sample.estimate(is_range.sum())
    yield ALL, "whole_year_labels", sample.estimate((table.age[~is_range] % 1 == 0).sum())


def _answers(sample: _Sample, answered: np.ndarray, withheld: np.ndarray) -> Measurements:
    yield from sample.means({"answered": answered})
    for subset, rows in sample.subsets.items():
        yield subset, "withheld", sample.estimate(withheld[rows].sum(), subset)


def _ages(
    sample: _Sample,
    table: Predictions,
    ages: np.ndarray,
    groups: AgeGroups,
    prefix: str,
    rank: bool,
) -> Measurements:
    sample = sample.where(np.isfinite(ages))
    if sample.subsets:
        errors = _errors(sample.overall if prefix else sample, table.errors(ages))
        agreement = _agreement(sample.where(table.is_bounded), table, ages, rank)
        grouped = sample.where(table.group != NO_GROUP)
        mapped = _classification(grouped, table, groups.index(ages), "mapped_")
        for subset, metric, estimate in chain(errors, agreement, mapped):
            yield subset, prefix + metric, estimate


def _errors(sample: _Sample, errors: np.ndarray) -> Measurements:
    sizes = np.abs(errors)
    for subset, metric, estimate in sample.means(
        {"mae": sizes, "bias": errors, "within_12_months": sizes <= 1}
    ):
        yield subset, metric, estimate
        if (subset, metric) == (ALL, "mae"):
            yield ALL, "mae_months", sample.estimate(MONTHS * estimate.values)
    # No resample can exceed the sample's own maximum, so the bootstrap gives it no interval.
    worst = sizes[sample.rows].max()
    yield ALL, "max_error", sample.estimate(worst)
    yield ALL, "max_error_months", sample.estimate(MONTHS * worst)


def _agreement(sample: _Sample, table: Predictions, ages: np.ndarray, rank: bool) -> Measurements:
    """The metrics that need one true age, for which the middle of a range stands."""
    if not sample.subsets:
        return
    if table.age_range is not None:
        yield from sample.means({"mae_midpoint": np.abs(ages - table.age)})
    pairs = sample.members, table.age[sample.rows], ages[sample.rows]
    yield ALL, "pearson", sample.estimate(resampled.pearson(*pairs))
    if rank:
        yield ALL, "spearman", sample.estimate(resampled.spearman(*pairs))


def _intervals(
    sample: _Sample, table: Predictions, low: np.ndarray, high: np.ndarray
) -> Measurements:
    """A range is covered by the share of it that lies in the interval."""
    youngest, oldest = table.bounds
    overlap = np.minimum(high, oldest) - np.maximum(low, youngest)
    covered = np.where(oldest > youngest, ratio(overlap.clip(0), oldest - youngest), overlap >= 0)
    sample = sample.where(np.isfinite(high - low))
    yield from sample.where(table.is_bounded).means({"interval_coverage": covered})
    yield from sample.means({"interval_width": high - low})


def _classification(
    sample: _Sample, table: Predictions, predicted: np.ndarray, prefix: str
) -> Measurements:
    names, rows = table.group_names, sample.rows
    confusion = resampled.confusions(sample.members, table.group[rows], predicted[rows], len(names))
    precision, recall = resampled.precision_and_recall(confusion)
    yield ALL, f"{prefix}precision", sample.estimate(precision)
    yield ALL, f"{prefix}recall", sample.estimate(recall)
    for actual, row in zip(names, confusion, strict=True):
        subset = f"group={actual}"
        for name, share in zip(names, ratio(row, row.sum(axis=0)), strict=True):
            yield subset, f"{prefix}confusion:{name}", sample.estimate(share, subset)


def _detection(sample: _Sample, table: Predictions, scores: np.ndarray) -> Measurements:
    """Each group against the rest (Dobry, section 5.3.1), pooled and within each gender."""
    gender_means = []
    for subset, rows in sample.subsets.items():
        if subset.startswith(("group=", "speech=")):
            continue
        rates = []
        for index, name in enumerate(table.group_names):
            scored = rows & np.isfinite(scores[:, index])
            is_target, members = table.group[scored] == index, sample.resamples.of(scored)
            if is_target.all() or not is_target.any():
                continue
            rate = resampled.equal_error_rates(members, scores[scored, index], is_target)
            rates.append(rate)
            is_solid = all(members.of(side).supports_interval for side in (is_target, ~is_target))
            yield subset, f"eer:{name}", sample.estimate(rate if is_solid else rate[0], subset)
        if rates:
            mean = resampled.mean_of_defined(np.stack(rates))
            yield subset, "mean_eer", sample.estimate(mean, subset)
            if subset.startswith("gender="):
                gender_means.append(mean)
    if gender_means:
        yield ALL, "gender_mean_eer", sample.estimate(np.mean(gender_means, axis=0))


def _calibration(sample: _Sample, probabilities: np.ndarray, group: np.ndarray) -> Measurements:
    if not sample.subsets:
        return
    probabilities = np.nan_to_num(probabilities)  # a group that has no classifier
    yield from sample.overall.means(
        {
            "brier": calibration.brier_scores(probabilities, group),
            "log_loss": calibration.log_losses(probabilities, group),
        }
    )
    # Resampling inflates a sum of absolute gaps, so its percentiles would mislead.
    error = calibration.calibration_error(probabilities[sample.rows], group[sample.rows])
    yield ALL, "calibration_error", sample.estimate(error)
