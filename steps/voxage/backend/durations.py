"""Training a band: a back end for each gender, and the classifier that tells them apart."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from voxage.backend.backend import Backend
from voxage.backend.labels import Labels
from voxage.backend.objectives import AgeObjective, GroupObjective, Objective
from voxage.backend.reduction import Reduction
from voxage.backend.settings import BackendConfig, ClassifierSettings
from voxage.backend.system import DurationBand
from voxage.backend.train import Dimension, train_backends
from voxage.backend.training_set import TrainingSet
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
        self.sets = {
            key: self._training_set(rows)
            for key, rows in labels.by_gender(gender_dependent).items()
        }

    def train(self, config: BackendConfig, reduction: Reduction) -> dict[Dimension, DurationBand]:
        groups = self.labels.groups(config.group_edges)
        by_gender = {
            key: train_backends(data, reduction, _objectives(config, data.labels, groups))
            for key, data in self.sets.items()
        }
        return {
            dimension: DurationBand(
                float(np.median(self.examples.speech_seconds)),
                _usual_range(self.examples.log_likelihood),
                {key: backends[dimension] for key, backends in by_gender.items()},
                self._gender_classifier,
            )
            for dimension in reduction.dimensions
        }

    def summary(self, band: DurationBand) -> dict[str, Any]:
        """What cross-validation found. The MAE is over examples, and the EER over genders."""
        backends = band.backends
        found: dict[str, Any] = {
            "chosen": {key: backend.chosen for key, backend in backends.items()},
            "fusion_weights": {key: data.weights.tolist() for key, data in self.sets.items()},
        }
        sizes = [len(self.sets[key].labels) for key in backends]
        for name, head, weights in (("cv_mae", "age", sizes), ("cv_eer", "group", None)):
            errors = [each.errors[head] for each in backends.values() if head in each.errors]
            found[name] = float(np.average(errors, weights=weights)) if errors else None
        return found

    @cached_property
    def _gender_classifier(self) -> Backend | None:
        if len(self.sets) < len(GENDERS):
            return None
        rng = np.random.default_rng(self.seed)
        data = self._training_set(rng.permutation(len(self.labels)) < GENDER_EXAMPLES)
        genders = np.searchsorted(GENDERS, data.labels.genders)
        objective = GroupObjective(genders, data.labels.speakers, (), GENDER_CLASSIFIER, self.seed)
        return train_backends(data, Reduction(), {"group": objective})[None]

    def _training_set(self, rows: np.ndarray) -> TrainingSet:
        vectors: Sequence[np.ndarray] = self.examples.branches
        if not rows.all():
            vectors = self.examples[rows].branches
        return TrainingSet(vectors, self.labels[rows], self.folds, self.seed)


def _objectives(
    config: BackendConfig, labels: Labels, groups: AgeGroups
) -> Mapping[str, Objective]:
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
            labels.fitted,
        )
    return objectives


def _usual_range(log_likelihood: np.ndarray) -> tuple[float, float]:
    centre, reach = log_likelihood.mean(), USUAL_DEVIATIONS * log_likelihood.std()
    return float(centre - reach), float(centre + reach)
