"""What is to be learnt: the binary or real-valued problems behind each head, and their error."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any

import numpy as np

from voxage.backend.heads import AgeHead, AgeScale, GroupHead
from voxage.backend.labels import Labels
from voxage.backend.metrics import equal_error_rate, mean_absolute_error
from voxage.backend.reduction import Boundaries
from voxage.backend.settings import ClassifierSettings, HeadSettings, RegressorSettings
from voxage.plugins.registry import build_plugin, load_plugin, plugin_parameters


@dataclass(frozen=True)
class Problem:
    """Targets (n,) for the examples in the mask `rows`, and the ages at which the sign changes."""

    targets: np.ndarray
    rows: np.ndarray
    boundaries: Boundaries = None


@dataclass(frozen=True)
class Candidate:
    """One point of the tuning grid, and an unfitted estimator set to it."""

    plugin: str
    choice: dict[str, Any]
    estimator: Any


def candidates(settings: HeadSettings, seed: int) -> list[Candidate]:
    """The plugin's default grid, less the parameters that are fixed, plus the configured grid."""
    default_grid = getattr(load_plugin("classifier", settings.name), "default_grid", {})
    fixed = settings.parameters
    grid = {key: values for key, values in default_grid.items() if key not in fixed} | settings.grid
    defaults = plugin_parameters("classifier", settings.name)
    found: list[Candidate] = []
    for values in product(*grid.values()):
        choice = dict(zip(grid, values, strict=True))
        if (defaults | fixed | choice).get("kernel") == "linear":
            choice.pop("gamma", None)
        if choice not in [candidate.choice for candidate in found]:
            estimator = build_plugin("classifier", settings.name, fixed | choice, seed=seed)
            found.append(Candidate(settings.name, choice, estimator))
    return found


class AgeObjective:
    """Scores have a row for every example. Degraded copies never count toward the error."""

    def __init__(self, labels: Labels, settings: RegressorSettings, seed: int) -> None:
        self.clean, self.ages = ~labels.degraded, labels.ages[~labels.degraded]
        self.calibrate = settings.calibrate
        self.scale = AgeScale.fit(self.ages, settings.log_age)
        self.candidates = candidates(settings, seed)
        self.problems = [Problem(self.scale.targets(labels.ages), labels.fitted)]

    def error(self, scores: np.ndarray) -> float:
        return mean_absolute_error(self.ages, self._scale(scores).years(scores[self.clean, 0]))

    def head(self, held_out: np.ndarray) -> AgeHead:
        return AgeHead(self._scale(held_out))

    def _scale(self, held_out: np.ndarray) -> AgeScale:
        if self.calibrate:
            return self.scale.calibrated(held_out[self.clean, 0], self.ages)
        return self.scale


class GroupObjective:
    """Telling apart groups 0, 1, ..., which are split at `boundaries` if they are age groups."""

    def __init__(
        self,
        groups: np.ndarray,
        speakers: np.ndarray,
        boundaries: Sequence[float],
        settings: ClassifierSettings,
        seed: int,
        degraded: np.ndarray | None = None,
    ) -> None:
        self.clean = np.ones(len(groups), bool) if degraded is None else ~degraded
        self.groups, self.speakers = groups[self.clean], speakers[self.clean]
        self.candidates = candidates(settings, seed)
        sizes = np.bincount(self.groups)
        count = len(sizes)
        self.priors = sizes / sizes.sum() if settings.priors == "training" else np.ones(count)

        if settings.strategy == "one_against_one" or count == 2:
            pairs = list(combinations(range(count), 2))
            signs = np.array([np.eye(count)[old] - np.eye(count)[young] for young, old in pairs])
            spans = [boundaries[young:old] for young, old in pairs]
            self.code = signs / (count - 1)
        else:
            signs = 2 * np.eye(count) - 1
            spans = [boundaries[max(group - 1, 0) : group + 1] for group in range(count)]
            self.code = np.eye(count)
        self.problems = [
            Problem(sign[groups], sign[groups] != 0, tuple(map(float, span)) or None)
            for sign, span in zip(signs, spans, strict=True)
        ]

    def error(self, scores: np.ndarray) -> float:
        columns = enumerate((scores[self.clean] @ self.code).T)
        return float(np.mean([equal_error_rate(s, self.groups == group) for group, s in columns]))

    def head(self, held_out: np.ndarray) -> GroupHead:
        fewest = min(len(set(self.speakers[self.groups == each])) for each in set(self.groups))
        return GroupHead.fit(self.code, held_out[self.clean], self.groups, self.priors, fewest)


Objective = AgeObjective | GroupObjective
