"""Training a band: a back end for each gender, and the classifier that tells them apart."""

from collections import defaultdict
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from voxage.backend.backend import Backend
from voxage.backend.calibration import AgeBins, Calibration
from voxage.backend.evidence import Evidence, EvidenceMeter
from voxage.backend.labels import Labels
from voxage.backend.objectives import AgeObjective, GroupObjective, Objective
from voxage.backend.reduction import Reduction
from voxage.backend.settings import BackendConfig, ClassifierSettings
from voxage.backend.shelf import NO_SHELF, Shelf
from voxage.backend.system import DurationBand
from voxage.backend.train import Dimension, Tuned, tune
from voxage.backend.training_set import TrainingSet
from voxage.base.blocks import row_blocks
from voxage.data.groups import AgeGroups
from voxage.data.utterance import GENDERS
from voxage.embed.embeddings import Embeddings

# Gender is easy to learn, so a sample and one value of C are enough.
GENDER_EXAMPLES = 2000
GENDER_CLASSIFIER = ClassifierSettings(grid={"C": [3.0]})
USUAL_DEVIATIONS = 3.0


class BandTrainer:
    """Trains bands on one set of examples. They share its Gram matrices and gender classifier."""

    def __init__(
        self, examples: Embeddings, labels: Labels, gender_dependent: bool, folds: int, seed: int
    ) -> None:
        self.examples, self.labels, self.folds, self.seed = examples, labels, folds, seed
        self.gender_dependent = gender_dependent
        self.rows = self._with_inferred_genders().by_gender(gender_dependent)
        self.sets = {key: self._training_set(rows) for key, rows in self.rows.items()}

    def objectives(self, config: BackendConfig, key: str) -> dict[str, Objective]:
        labels, groups = self.sets[key].labels, self.labels.groups(config.group_edges)
        return objectives_of(config, labels, groups)

    def train(
        self, config: BackendConfig, reduction: Reduction, shelf: Shelf = NO_SHELF
    ) -> dict[Dimension, DurationBand]:
        backends: dict[Dimension, dict[str, Backend]] = defaultdict(dict)
        for key, data in self.sets.items():
            objectives = self.objectives(config, key)
            for dimension, tuned in tune(data, reduction, objectives, shelf / key).items():
                backends[dimension][key] = self._calibrated(_backend(tuned, objectives), tuned, key)
        clean = ~self.labels.degraded
        return {
            dimension: DurationBand(
                float(np.median(self.examples.speech_seconds[clean])),
                _usual_range(self.examples.log_likelihood[clean]),
                by_gender,
                self._gender_classifier,
                self._evidence[0],
            )
            for dimension, by_gender in backends.items()
        }

    def summary(self, band: DurationBand) -> dict[str, Any]:
        """What cross-validation found. The MAE is over examples, and the EER over genders."""
        backends = band.backends
        found: dict[str, Any] = {
            "chosen": {key: backend.chosen for key, backend in backends.items()},
            "solver": {key: backend.solver for key, backend in backends.items()},
            "fusion_weights": {key: data.weights.tolist() for key, data in self.sets.items()},
        }
        sizes = [np.sum(~self.sets[key].labels.degraded) for key in backends]
        for name, head, weights in (("cv_mae", "age", sizes), ("cv_eer", "group", None)):
            errors = [each.errors[head] for each in backends.values() if head in each.errors]
            found[name] = float(np.average(errors, weights=weights)) if errors else None
        return found

    def _calibrated(self, backend: Backend, tuned: Tuned, key: str) -> Backend:
        held_out = np.hstack([tuned.held_out[head] for head in sorted(tuned.held_out)])
        calibration = Calibration.fit(
            backend.age_scores(held_out),
            self._evidence[1][self.rows[key]],
            self.sets[key].labels,
            AgeBins.of(self.labels),
            logarithmic=bool(backend.age_head and backend.age_head.scale.logarithmic),
        )
        return replace(backend, calibration=calibration)

    @cached_property
    def _evidence(self) -> tuple[EvidenceMeter, Evidence]:
        folds = self.labels.folds(self.folds, self.seed)
        return EvidenceMeter.fit(self.examples, self.labels, folds, self.seed)

    @cached_property
    def _gender_classifier(self) -> Backend | None:
        known = self.labels.genders != ""
        if not self.gender_dependent or len(set(self.labels.genders[known])) < len(GENDERS):
            return None
        known &= self.labels.fitted
        known[known] = np.random.default_rng(self.seed).permutation(known.sum()) < GENDER_EXAMPLES
        data = self._training_set(known)
        genders = np.searchsorted(GENDERS, data.labels.genders)
        objectives = {
            "group": GroupObjective(genders, data.labels.speakers, (), GENDER_CLASSIFIER, self.seed)
        }
        return _backend(tune(data, Reduction(), objectives)[None], objectives)

    def _with_inferred_genders(self) -> Labels:
        """A speaker with no gender gets the one that is likelier over all their examples."""
        labels, unknown = copy(self.labels), self.labels.genders == ""
        if unknown.any() and self._gender_classifier:
            rows, width = np.flatnonzero(unknown), sum(b.shape[1] for b in self.examples.branches)
            parts = (self.examples[rows[block]].branches for block in row_blocks(len(rows), width))
            found = map(self._gender_classifier.estimate, parts)
            second = np.concatenate([each["classifier_probabilities"][:, 1] for each in found])
            speakers = np.unique(labels.speakers[unknown], return_inverse=True)[1]
            is_second = np.bincount(speakers, second - 0.5) > 0
            labels.genders = labels.genders.astype("U1")
            labels.genders[unknown] = np.array(GENDERS)[is_second[speakers].astype(int)]
        return labels

    def _training_set(self, rows: np.ndarray) -> TrainingSet:
        vectors, indices = self.examples.branches, np.flatnonzero(rows)
        return TrainingSet(vectors, self.labels[rows], self.folds, self.seed, indices)


def objectives_of(config: BackendConfig, labels: Labels, groups: AgeGroups) -> dict[str, Objective]:
    objectives: dict[str, Objective] = {}
    if config.regressor:
        objectives["age"] = AgeObjective(labels, config.regressor, config.seed)
    if config.classifier:
        objectives["group"] = GroupObjective(
            groups.of_labels(labels.ages),
            labels.speakers,
            list(groups.boundaries),
            config.classifier,
            config.seed,
            labels.degraded,
        )
    return objectives


def _backend(tuned: Tuned, objectives: Mapping[str, Objective]) -> Backend:
    heads: dict[str, Any] = {
        head: objectives[head].head(scores) for head, scores in tuned.held_out.items()
    }
    return Backend(
        tuned.subsystems,
        heads.get("age"),
        heads.get("group"),
        tuned.errors,
        tuned.chosen,
        solver=tuned.solver,
    )


def _usual_range(log_likelihood: np.ndarray) -> tuple[float, float]:
    centre, reach = log_likelihood.mean(), USUAL_DEVIATIONS * log_likelihood.std()
    return float(centre - reach), float(centre + reach)
