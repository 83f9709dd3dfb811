"""A trained back end: reducers, scaling, scorers and heads, for one gender and one duration."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from voxage.backend.calibration import Calibration
from voxage.backend.evidence import Evidence
from voxage.backend.heads import AgeHead, GroupHead
from voxage.backend.scorers import Scorer
from voxage.base.records import stored
from voxage.plugins.fitted import Fitted


@stored("branch_map", format_1="BranchMap")
@dataclass(frozen=True)
class BranchMap:
    """Reduces, centres and scales one branch.

    An affine reducer is kept as its axes (k, d) alone, so that using it imports no scikit-learn.
    """

    reducer: Fitted | np.ndarray | None
    mean: np.ndarray
    scale: float

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        if isinstance(self.reducer, Fitted):
            # A nested reducer may give more columns than this system uses.
            vectors = self.reducer.estimator.transform(vectors)[:, : len(self.mean)]
        elif self.reducer is not None:
            vectors = vectors @ self.reducer.T
        centred = np.subtract(vectors, self.mean, dtype=np.float32)
        centred *= self.scale
        return centred


@stored("subsystem", format_1="Space")
@dataclass(frozen=True)
class Subsystem:
    """One map per branch, and the problems that are scored on their join.

    Most back ends have one subsystem. A reducer with `boundaries` gives each problem its own.
    """

    maps: list[BranchMap]
    scorers: list[Scorer]

    def join(self, branches: Sequence[np.ndarray]) -> np.ndarray:
        parts = [each.apply(part) for each, part in zip(self.maps, branches, strict=True)]
        return parts[0] if len(parts) == 1 else np.hstack(parts)


@stored("backend", format_1="Backend", spaces="subsystems")
@dataclass(frozen=True)
class Backend:
    """The regression, if there is one, is problem 0. The group classifier has the rest.

    `errors` and `chosen` hold each head's cross-validated error and tuned parameters, and `solver`
    is as in `Tuned`. A gender classifier, and a back end of format 1, has no `calibration`.
    """

    subsystems: list[Subsystem]
    age_head: AgeHead | None
    group_head: GroupHead | None
    errors: dict[str, float]
    chosen: dict[str, dict[str, Any]]
    calibration: Calibration | None = None
    solver: str = "exact"

    def reduce(self, branches: Sequence[np.ndarray]) -> list[np.ndarray]:
        return [subsystem.join(branches) for subsystem in self.subsystems]

    def score(self, reduced: Sequence[np.ndarray]) -> np.ndarray:
        """The output of `reduce` to raw scores (n, problems)."""
        count = sum(
            len(scorer.columns) for subsystem in self.subsystems for scorer in subsystem.scorers
        )
        scores = np.empty((len(reduced[0]), count))
        for subsystem, vectors in zip(self.subsystems, reduced, strict=True):
            for scorer in subsystem.scorers:
                scores[:, scorer.columns] = scorer.scores(vectors)
        return scores

    def estimate(
        self, branches: Sequence[np.ndarray], evidence: Evidence | None = None
    ) -> dict[str, np.ndarray]:
        """The fields of `Estimates` that the heads give, and the distribution's `bins`."""
        raw = self.score(self.reduce(branches))
        found = {}
        if self.age_head is not None:
            found["ages"] = self.age_head.estimate(raw[:, 0])
            found["regressor_ages"] = found["ages"][:, 0]
        if self.group_head is not None:
            estimated = self.group_head.estimate(raw[:, self.age_head is not None :])
            found["scores"], found["classifier_probabilities"] = estimated
        if self.calibration is not None and evidence is not None:
            distribution = self.calibration.distribution(self.age_scores(raw), evidence)
            found["ages"], found["bins"] = distribution.summary(), distribution.probabilities
            found["misfit"] = evidence.misfit
        return found

    def age_scores(self, raw: np.ndarray) -> np.ndarray:
        """What is calibrated (n,): the regressor's score, or else the expected group's number."""
        if self.age_head is not None or self.group_head is None:
            return raw[:, 0]
        probabilities = self.group_head.estimate(raw)[1]
        return probabilities @ np.arange(probabilities.shape[1])
