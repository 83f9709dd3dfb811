"""A system: back ends for each gender and each duration of speech, and the choice among them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from voxage.backend.backend import Backend
from voxage.backend.calibration import Calibration
from voxage.backend.distribution import AgeDistribution
from voxage.backend.evidence import EvidenceMeter
from voxage.backend.labels import ANY_GENDER
from voxage.base.records import stored
from voxage.data.utterance import GENDERS
from voxage.embed.embeddings import Embeddings

# Vectors are scored in blocks, which bounds the kernel matrices.
BLOCK = 1024


@stored("duration_band", format_1="Tier")
@dataclass(frozen=True)
class DurationBand:
    """Back ends trained on examples with typically `speech_seconds` of speech.

    `backends` is keyed by gender, or by ANY_GENDER alone. Examples with a log-likelihood outside
    `usual_log_likelihood` are unlike those it was trained on. Format 1 had no `meter`.
    """

    speech_seconds: float
    usual_log_likelihood: tuple[float, float]
    backends: dict[str, Backend]
    gender_classifier: Backend | None
    meter: EvidenceMeter | None = None

    def tolerating(self, drop: float) -> Self:
        """A copy for which a log-likelihood that is lower by `drop` is still usual."""
        low, high = self.usual_log_likelihood
        meter = self.meter and replace(self.meter, overfit=drop)
        return replace(self, usual_log_likelihood=(low - drop, high), meter=meter)

    def choose_backends(self, examples: Embeddings, genders: np.ndarray) -> np.ndarray:
        """The key into `backends` for each example: its given gender, or else the inferred one."""
        if self.gender_classifier is None:
            return np.full(len(examples), next(iter(self.backends)))
        keys = genders.astype("U1")
        if (unknown := keys == "").any():
            found = self.gender_classifier.estimate(examples[unknown].branches)
            keys[unknown] = np.array(GENDERS)[found["classifier_probabilities"].argmax(axis=1)]
        return keys


@dataclass(frozen=True)
class Estimates:
    """One row per example.

    `ages` (n, 3) holds the median of `distribution` and the ends of its 90% interval; a format 1
    model has no distribution. `genders` holds the one that was used, if the system depends on
    gender. The papers' regressor gives `regressor_ages`, and their classifier gives `scores` and
    `classifier_probabilities` (n, groups). What the system has no head for is None. `misfit` is
    as in `Evidence`.

    `Model.estimate` adds the groups' `probabilities`, the `groups` that hold the ages, and
    `withheld`: "child" or "adult" where a voice is plainly outside the model's range, or else "".
    """

    genders: np.ndarray
    unusual: np.ndarray
    ages: np.ndarray | None = None
    distribution: AgeDistribution | None = None
    misfit: np.ndarray | None = None
    regressor_ages: np.ndarray | None = None
    scores: np.ndarray | None = None
    classifier_probabilities: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    groups: np.ndarray | None = None
    withheld: np.ndarray | None = None


@stored("system", format_1="System", tiers="bands")
@dataclass(frozen=True)
class System:
    """`bands` run from short crops up to the whole training examples."""

    bands: list[DurationBand]

    @property
    def depends_on_gender(self) -> bool:
        return ANY_GENDER not in self.bands[-1].backends

    @property
    def has_groups(self) -> bool:
        return any(each.group_head or each.calibration for each in self.bands[-1].backends.values())

    @property
    def has_distribution(self) -> bool:
        return self._calibration is not None

    @property
    def _calibration(self) -> Calibration | None:
        """Any one of them, since all have the same bins."""
        return next(iter(self.bands[-1].backends.values())).calibration

    def estimate(self, examples: Embeddings, genders: np.ndarray) -> Estimates:
        """An example goes to the longest band whose typical speech is at most twice its own."""
        count = len(examples)
        thresholds = [band.speech_seconds / 2 for band in self.bands[1:]]
        band_of = np.searchsorted(thresholds, examples.speech_seconds, side="right")
        used, unusual = np.full(count, ""), np.zeros(count, dtype=bool)
        found: dict[str, np.ndarray] = {}

        for index, band in enumerate(self.bands):
            in_band = np.flatnonzero(band_of == index)
            low, high = band.usual_log_likelihood
            log_likelihood = examples.log_likelihood[in_band]
            unusual[in_band] = (log_likelihood < low) | (log_likelihood > high)
            for start in range(0, len(in_band), BLOCK):
                block = in_band[start : start + BLOCK]
                keys = band.choose_backends(examples[block], genders[block])
                for key in np.unique(keys):
                    rows = block[keys == key]
                    used[rows] = "" if key == ANY_GENDER else key
                    chosen = examples[rows]
                    evidence = band.meter.measure(chosen) if band.meter else None
                    estimated = band.backends[key].estimate(chosen.branches, evidence)
                    for name, values in estimated.items():
                        found.setdefault(name, np.empty((count, *values.shape[1:])))[rows] = values
        distribution = None
        if self._calibration and count:
            edges, whole_years = self._calibration.edges, self._calibration.whole_years
            distribution = AgeDistribution(edges, found.pop("bins"), whole_years)
        return Estimates(used, unusual, distribution=distribution, **found)
