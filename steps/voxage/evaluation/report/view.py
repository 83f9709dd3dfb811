"""Looking up an experiment's results, and naming and formatting them for readers."""

from dataclasses import dataclass

import numpy as np

from voxage.base.errors import VoxageError
from voxage.evaluation.manifest import Manifest
from voxage.evaluation.predictions import CROPS, INFERRED_GENDER, UTTERANCES, WHOLE, Predictions
from voxage.evaluation.report.parts import Cell
from voxage.evaluation.results import (
    ALL,
    BASELINES,
    DECIMALS,
    MEDIAN_BASELINE,
    TRANSCRIPT_BASELINE,
    Key,
    Result,
    Results,
)

CONDITION_LABELS = {
    WHOLE: "Whole examples",
    INFERRED_GENDER: "Inferred gender",
    UTTERANCES: "Single utterances",
    CROPS: "3 s crops",
}
GENDER_LABELS = {"f": "Female", "m": "Male"}
SHARES = ("eer", "recall", "precision", "accuracy", "coverage", "within", "calibration", "answered")
COUNTS = ("withheld", "range_labels", "whole_year_labels")


@dataclass(frozen=True)
class View:
    manifest: Manifest
    results: Results

    def __post_init__(self) -> None:
        evaluated = {key.system for key in self.results}
        if missing := [each.name for each in self.manifest.systems if each.name not in evaluated]:
            raise VoxageError(f"There are no results for {', '.join(missing)}. Rerun evaluate.py.")

    def check_describes(self, system: str, table: Predictions) -> None:
        """Plots come from the predictions and tables from the results, so the two must agree."""
        result = self.get(system, "mae")
        if result and table.predicted_age is not None:
            error = np.nanmean(np.abs(table.errors(table.predicted_age)))
            if abs(error - result.value) > 10**-DECIMALS:
                raise VoxageError(
                    f"The results for {system} are of other predictions. Rerun evaluate.py."
                )

    @property
    def preferred(self) -> str:
        return self.manifest.preferred.name

    @property
    def featured(self) -> list[str]:
        """The systems that are shown in detail: the preferred one, and its reference."""
        reference = self.manifest.preferred.reference
        others = [each.name for each in self.manifest.systems if each.name == reference]
        return list(dict.fromkeys([self.preferred, *others]))

    @property
    def baselines(self) -> list[str]:
        return [name for name in BASELINES if self.get(name, "mae")]

    @property
    def references(self) -> str:
        """In words, or empty if no system has one."""
        names = {each.reference for each in self.manifest.systems if each.reference}
        if len(names) < 2:
            return "".join(f"'{name}'" for name in names)
        return f"each system's reference ({', '.join(sorted(names))})"

    @property
    def median(self) -> str:
        """What sentences call the median baseline."""
        is_own = self.manifest.median_of == "test"
        return "the test set's own median" if is_own else "the training median"

    @property
    def whole_title(self) -> str:
        return (
            "Whole examples, out of fold" if self.manifest.nested_folds else "Whole test examples"
        )

    def subsets(self, kind: str) -> list[str]:
        """Those of one kind, such as corpus, that have any result."""
        names = (key.subset for key in self.results if key.condition == WHOLE)
        return [name for name in dict.fromkeys(names) if name.startswith(f"{kind}=")]

    def count(self, metric: str) -> int:
        """One of COUNTS, among the preferred system's whole examples."""
        result = self.get(self.preferred, metric)
        return round(result.value) if result else 0

    @property
    def examples(self) -> int:
        results = self.results.items()
        return max(each.examples for key, each in results if key.condition == WHOLE)

    @property
    def recall_metric(self) -> str:
        """The classifier's, or without one, that of the groups that hold the ages."""
        return "recall" if self.get(self.preferred, "recall") else "mapped_recall"

    @property
    def by_gender(self) -> bool:
        """Whether error rates are taken within each gender, as in Dobry, or on pooled scores."""
        return any(
            system.gender_dependent and self.get(system.name, "gender_mean_eer")
            for system in self.manifest.systems
        )

    @property
    def eer_metric(self) -> str:
        return "gender_mean_eer" if self.by_gender else "mean_eer"

    def eer_subsets(self, system: str) -> dict[str, str]:
        """The label of each subset that a system's error rates are shown for."""
        genders = {f"gender={gender}": label for gender, label in GENDER_LABELS.items()}
        for subsets in (genders if self.by_gender else {}, {ALL: "All speakers"}):
            if found := [each for each in subsets if self.get(system, "mean_eer", subset=each)]:
                return {subset: subsets[subset] for subset in found}
        return {}

    def get(
        self, system: str, metric: str, condition: str = WHOLE, subset: str = ALL
    ) -> Result | None:
        return self.results.get(Key(system, condition, subset, metric))

    def cell(
        self,
        system: str,
        metric: str,
        condition: str = WHOLE,
        subset: str = ALL,
        *,
        interval: bool = True,
    ) -> Cell:
        result = self.get(system, metric, condition, subset)
        return cell_of(metric, result, interval=interval)

    def label(self, system: str) -> str:
        if system == self.preferred and len(self.manifest.systems) > 1:
            return f"{system} *"
        median = f"{self.manifest.median_of.capitalize()} median"
        return {MEDIAN_BASELINE: median, TRANSCRIPT_BASELINE: "Transcripts only"}.get(
            system, system
        )


def condition_label(condition: str) -> str:
    return CONDITION_LABELS.get(condition, condition.capitalize())


def cell_of(metric: str, result: Result | None, *, interval: bool = True) -> Cell:
    if result is None:
        return Cell()
    text = format_value(metric, result.value)
    if not interval or result.low is None or result.high is None:
        return Cell(text)
    low, high = (format_value(metric, end).rstrip("%") for end in (result.low, result.high))
    is_change = "_minus_" in metric and (result.is_clearly_positive or result.is_clearly_negative)
    is_better = (result.value > 0) == metric.startswith("recall")
    sign = ("better" if is_better else "worse") if is_change else ""
    return Cell(text, f"{low}, {high}" if low != high else "", sign=sign)


def format_value(metric: str, value: float) -> str:
    if metric in COUNTS:
        return f"{value:,.0f}"
    is_change = "_minus_" in metric
    sign = "+z" if is_change or metric.endswith("bias") else "z"
    if any(word in metric for word in SHARES):
        return f"{100 * value:{sign}.1f}" + ("" if is_change else "%")
    return f"{value:{sign}.{1 if metric.endswith('months') else 2}f}"
