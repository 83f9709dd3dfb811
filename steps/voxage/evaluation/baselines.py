"""What can be predicted without listening: the training median, and age from the words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from voxage.base.errors import VoxageError
from voxage.data.examples import ExampleUnit, example_text, group_examples
from voxage.data.same_voice import voices_of
from voxage.data.utterance import Utterance
from voxage.evaluation.predictions import UTTERANCES, WHOLE, Predictions
from voxage.evaluation.results import MEDIAN_BASELINE, TRANSCRIPT_BASELINE

PERCENTILES = (5, 50, 95)


def median_baseline(examples: Predictions, percentiles: Sequence[float]) -> Predictions:
    """The median for each example that has an answer, with the 5–95% range as its interval."""
    low, median, high = (np.full(len(examples.id), age) for age in percentiles)
    constant = replace(examples.labels(), predicted_age=median, age_low=low, age_high=high)
    return constant.answering(examples.answered)


@dataclass(frozen=True)
class Baselines:
    train: Sequence[Utterance]
    test: Sequence[Utterance]
    unit: ExampleUnit
    seed: int

    def predict(self, condition: str, examples: Predictions) -> dict[str, Predictions]:
        """Each baseline that applies to a condition, on the examples that a system answered."""
        if examples.fold is not None:
            return self._out_of_fold(condition, examples, examples.fold)
        baselines = {MEDIAN_BASELINE: median_baseline(examples, self._percentiles)}
        if condition in (WHOLE, UTTERANCES) and self._has_transcripts:
            unit = self.unit if condition == WHOLE else "utterance"
            baselines[TRANSCRIPT_BASELINE] = self._from_words(examples, unit)
        return baselines

    def _out_of_fold(
        self, condition: str, examples: Predictions, folds: np.ndarray
    ) -> dict[str, Predictions]:
        """In each fold, the baselines learn from the speakers that the systems learned from."""
        found, voices = [], voices_of(self.train)
        for fold in dict.fromkeys(folds.tolist()):
            held_out = examples.take(folds == fold)
            speakers = set(held_out.speaker.tolist())
            train = [each for each in self.train if voices[each.speaker] not in speakers]
            tables = replace(self, train=train).predict(condition, replace(held_out, fold=None))
            found.append(
                {name: replace(t, fold=np.full(len(t.id), fold)) for name, t in tables.items()}
            )
        return {
            name: Predictions.stacked([each[name] for each in found])
            for name in found[0]
            if all(name in each for each in found)
        }

    @cached_property
    def _percentiles(self) -> list[float]:
        ages = _ages(list(group_examples(self.train, self.unit).values()))
        return np.percentile(ages, PERCENTILES).tolist()

    @property
    def _has_transcripts(self) -> bool:
        transcribed = {utterance.speaker for utterance in self.train if utterance.text}
        return len(transcribed) > 1 and any(utterance.text for utterance in self.test)

    def _from_words(self, examples: Predictions, unit: ExampleUnit) -> Predictions:
        from voxage.evaluation.transcripts import predict_from_words

        train = [each for each in group_examples(self.train, unit).values() if example_text(each)]
        test = group_examples(self.test, unit)
        known = np.array([name in test for name in examples.id])
        if not known.any():
            raise VoxageError(
                f"The predictions name examples, such as '{examples.id[0]}', that are not "
                f"{unit}s of the test data. Rerun score.py on it."
            )
        examples = examples.take(known)
        predicted = predict_from_words(
            [example_text(example) for example in train],
            _ages(train),
            np.array([example[0].speaker for example in train]),
            [example_text(test[name]) for name in examples.id],
            self.seed,
        )
        return replace(examples.labels(), predicted_age=predicted).answering(examples.answered)


def _ages(examples: Sequence[Sequence[Utterance]]) -> np.ndarray:
    return np.array([example[0].age for example in examples], dtype=float)
