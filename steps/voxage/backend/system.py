"""A system: back ends for each gender and each duration of speech, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxage.backend.backend import Backend
from voxage.backend.labels import ANY_GENDER
from voxage.data.utterance import GENDERS

# Vectors are scored in blocks, which bounds the kernel matrices.
BLOCK = 1024


@dataclass(frozen=True)
class Embedded:
    """Examples as a system takes them: vectors (n, d) per branch, and two measures (n,).

    `log_likelihood` is the mean per speech frame under the first branch's UBM.
    """

    branches: list[np.ndarray]
    speech_seconds: np.ndarray
    log_likelihood: np.ndarray

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """The examples of all the parts, one after another."""
        return cls(
            [np.concatenate(each) for each in zip(*(part.branches for part in parts), strict=True)],
            np.concatenate([part.speech_seconds for part in parts]),
            np.concatenate([part.log_likelihood for part in parts]),
        )

    @classmethod
    def side_by_side(cls, parts: Sequence[Self]) -> Self:
        """The branches of all the parts, which hold the same examples."""
        branches = [branch for part in parts for branch in part.branches]
        return cls(branches, parts[0].speech_seconds, parts[0].log_likelihood)

    def __len__(self) -> int:
        return len(self.speech_seconds)

    def __getitem__(self, rows: np.ndarray) -> Self:
        branches = [branch[rows] for branch in self.branches]
        return type(self)(branches, self.speech_seconds[rows], self.log_likelihood[rows])


@dataclass(frozen=True)
class Tier:
    """Back ends trained on examples with typically `speech_seconds` of speech.

    `backends` is keyed by gender, or by ANY_GENDER alone. Examples with a log-likelihood outside
    `usual_log_likelihood` are unlike those it was trained on.
    """

    speech_seconds: float
    usual_log_likelihood: tuple[float, float]
    backends: dict[str, Backend]
    gender_classifier: Backend | None

    def tolerating(self, drop: float) -> Self:
        """A copy for which a log-likelihood that is lower by `drop` is still usual."""
        low, high = self.usual_log_likelihood
        return replace(self, usual_log_likelihood=(low - drop, high))

    def choose_backends(self, examples: Embedded, genders: np.ndarray) -> np.ndarray:
        """The key into `backends` for each example: its given gender, or else the inferred one."""
        if self.gender_classifier is None:
            return np.full(len(examples), next(iter(self.backends)))
        keys = genders.astype("U1")
        if (unknown := keys == "").any():
            found = self.gender_classifier.estimate(examples[unknown].branches)
            keys[unknown] = np.array(GENDERS)[found["probabilities"].argmax(axis=1)]
        return keys


@dataclass(frozen=True)
class Estimates:
    """One row per example. What the system has no head for is None.

    `ages` (n, 3) holds the age and the ends of its 90% interval. `genders` holds the one that was
    used, if the system depends on gender.
    """

    genders: np.ndarray
    unusual: np.ndarray
    ages: np.ndarray | None = None
    scores: np.ndarray | None = None
    probabilities: np.ndarray | None = None

    @property
    def groups(self) -> np.ndarray | None:
        return None if self.probabilities is None else self.probabilities.argmax(axis=1)


@dataclass(frozen=True)
class System:
    """`tiers` run from short crops up to the whole training examples."""

    tiers: list[Tier]

    @property
    def depends_on_gender(self) -> bool:
        return ANY_GENDER not in self.tiers[-1].backends

    @property
    def has_groups(self) -> bool:
        return any(backend.group_head for backend in self.tiers[-1].backends.values())

    def estimate(self, examples: Embedded, genders: np.ndarray) -> Estimates:
        """Score each example with the longest tier of whose speech it has at least half."""
        count = len(examples)
        thresholds = [tier.speech_seconds / 2 for tier in self.tiers[1:]]
        tier_of = np.searchsorted(thresholds, examples.speech_seconds, side="right")
        used, unusual = np.full(count, ""), np.zeros(count, dtype=bool)
        found: dict[str, np.ndarray] = {}

        for index, tier in enumerate(self.tiers):
            in_tier = np.flatnonzero(tier_of == index)
            low, high = tier.usual_log_likelihood
            log_likelihood = examples.log_likelihood[in_tier]
            unusual[in_tier] = (log_likelihood < low) | (log_likelihood > high)
            for start in range(0, len(in_tier), BLOCK):
                block = in_tier[start : start + BLOCK]
                keys = tier.choose_backends(examples[block], genders[block])
                for key in np.unique(keys):
                    rows = block[keys == key]
                    used[rows] = "" if key == ANY_GENDER else key
                    estimated = tier.backends[key].estimate(examples[rows].branches)
                    for name, values in estimated.items():
                        found.setdefault(name, np.empty((count, values.shape[1])))[rows] = values
        return Estimates(used, unusual, **found)
