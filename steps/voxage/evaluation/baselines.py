"""What can be predicted without listening: the training median, and age from the words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from voxage.base.errors import VoxageError
from voxage.data.examples import ExampleUnit, example_text, group_examples
from voxage.data.utterance import Utterance
from voxage.evaluation.predictions import UTTERANCES, WHOLE, Predictions
from voxage.evaluation.results import MEDIAN_BASELINE, TRANSCRIPT_BASELINE


@dataclass(frozen=True)
class Baselines:
    train: Sequence[Utterance]
    test: Sequence[Utterance]
    unit: ExampleUnit
    seed: int

    def predict(self, condition: str, examples: Predictions) -> dict[str, Predictions]:
        """Each baseline that applies to a condition, on the examples that a system scored."""
        baselines = {MEDIAN_BASELINE: self._median(examples.labels())}
        if condition in (WHOLE, UTTERANCES) and self._has_transcripts:
            unit = self.unit if condition == WHOLE else "utterance"
            baselines[TRANSCRIPT_BASELINE] = self._from_words(examples.labels(), unit)
        return baselines

    @property
    def _has_transcripts(self) -> bool:
        transcribed = {utterance.speaker for utterance in self.train if utterance.text}
        return len(transcribed) > 1 and any(utterance.text for utterance in self.test)

    def _median(self, labels: Predictions) -> Predictions:
        """Its 90% interval is the 5–95% range of the training ages."""
        ages = _ages(list(group_examples(self.train, self.unit).values()))
        low, median, high = (
            np.full(len(labels.id), age) for age in np.percentile(ages, [5, 50, 95])
        )
        return replace(labels, predicted_age=median, age_low=low, age_high=high)

    def _from_words(self, labels: Predictions, unit: ExampleUnit) -> Predictions:
        from voxage.evaluation.transcripts import predict_from_words

        train = [each for each in group_examples(self.train, unit).values() if example_text(each)]
        test = group_examples(self.test, unit)
        known = np.array([name in test for name in labels.id])
        if not known.any():
            raise VoxageError(
                f"The predictions name examples, such as '{labels.id[0]}', that are not "
                f"{unit}s of the test data. Give data.example the value that made them."
            )
        labels = labels.take(known)
        predicted = predict_from_words(
            [example_text(example) for example in train],
            _ages(train),
            np.array([example[0].speaker for example in train]),
            [example_text(test[name]) for name in labels.id],
            self.seed,
        )
        return replace(labels, predicted_age=predicted)


def _ages(examples: Sequence[Sequence[Utterance]]) -> np.ndarray:
    return np.array([example[0].age for example in examples], dtype=float)
