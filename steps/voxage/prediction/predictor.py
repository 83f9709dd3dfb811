"""The Python API: `voxage.load(path).predict(...)`."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, islice
from typing import Any, Literal, Self, get_args

import numpy as np

from voxage.audio.reader import AudioFiles
from voxage.backend.distribution import AgeDistribution
from voxage.base.cores import usable_cores
from voxage.base.errors import VoxageError, suggestion
from voxage.data.examples import ExampleUnit
from voxage.data.settings import DataSettings
from voxage.data.utterance import GENDERS, Gender
from voxage.embed.embeddings import Embeddings
from voxage.embed.extractor import IMPORTED, embed
from voxage.embed.segments import LEAST_SPEECH_SECONDS, Segment, speech_seconds
from voxage.general.model import GeneralModel
from voxage.general.settings import FRONT_END
from voxage.general.windows import MOST_WINDOWS, cut_windows
from voxage.model.model import Model
from voxage.model.range_check import ADULT, CHILD
from voxage.prediction import inputs
from voxage.prediction.inputs import Request
from voxage.prediction.parallel import ordered_map
from voxage.prediction.speech import find_speech

# One thread takes this many segments of a recording in a row, and decodes it once for them.
REQUESTS_PER_DECODING = 32
UNUSUAL = "unlike the training audio; the age may be far off"
AT_LIMIT = "at the limit of the ages that the model knows; the true age may lie beyond"
TAKING_TURNS = "a child and an adult seem to take turns; --by window gives a timeline"
OUT_OF_RANGE = {
    CHILD: "sounds like a child, and the model knows no children; --no-range-check gives an age",
    ADULT: "sounds like an adult, and the model knows no adults; --no-range-check gives an age",
}

Unit = Literal[ExampleUnit, "window"]


@dataclass(frozen=True)
class Prediction:
    """An age in years, with its 90% interval. `ok` is false if any audio could not be used.

    The age is the median of `distribution`. It is `withheld` if the voice is plainly outside the
    model's range, or if a child and an adult take turns. A window has a `start` and an `end`, in
    seconds from the start of its recording.
    """

    id: str
    age: float | None = None
    age_low: float | None = None
    age_high: float | None = None
    group: str | None = None
    speech_seconds: float | None = None
    note: str = ""
    gender: str | None = None
    probabilities: dict[str, float] = field(default_factory=dict)
    ok: bool = True
    withheld: bool = False
    distribution: AgeDistribution | None = field(default=None, compare=False, repr=False)
    start: float | None = None
    end: float | None = None

    def noting(self, note: str, **changes: Any) -> Self:
        """A copy with one more note, and with other fields changed."""
        return replace(self, note="; ".join(filter(None, [self.note, note])), **changes)


class Predictor:
    """A model that is ready for audio. It keeps nothing between calls, so threads may share it."""

    def __init__(self, model: Model | GeneralModel, range_check: bool = True) -> None:
        self.model = model
        if isinstance(model, GeneralModel):
            self.features, self.least_speech_seconds = FRONT_END, LEAST_SPEECH_SECONDS
            return
        if not all(each.embedder for each in model.extractors):
            raise VoxageError(IMPORTED)
        self.model = model if range_check else replace(model, range_check=None)
        self.features = model.extractors[0].features
        shortest = model.system.bands[0].speech_seconds
        # Far below what the shortest band was trained on, its intervals would not hold.
        self.least_speech_seconds = max(LEAST_SPEECH_SECONDS, shortest / 5)

    def predict(
        self,
        audio: Any,
        sample_rate: int | None = None,
        *,
        gender: Gender | None = None,
        channel: int | str | None = None,
        by: Unit = "utterance",
        nj: int | None = None,
    ) -> Prediction | list[Prediction]:
        """Predict one path, array, bytes or open file, or a list of them, a folder or a table.

        An array needs its `sample_rate`. Audio that cannot be used raises nothing: its prediction
        has a `note` and no `age`. By "window", there is always a list.
        """
        if gender not in (None, *GENDERS):
            raise VoxageError(f"gender must be 'f', 'm' or None, not {gender!r}.")
        if by not in get_args(Unit):
            raise VoxageError(f"by is {by!r}. {suggestion(str(by), get_args(Unit))}")
        channel = inputs.channel_number(channel)
        unit: ExampleUnit = "utterance" if by == "window" else by
        is_one = (
            inputs.is_path(audio) or inputs.is_in_memory(audio) or not isinstance(audio, Iterable)
        )
        items = [audio] if is_one else list(audio)
        if all(map(inputs.is_path, items)):
            requests = inputs.requests(map(os.fspath, items), unit, channel, DataSettings())
            is_one = is_one and not inputs.is_collection(audio)
        elif all(map(inputs.is_in_memory, items)):
            requests = inputs.memory_requests(items, sample_rate, unit, channel)
        else:
            raise VoxageError("Pass either paths or audio: NumPy arrays, bytes or open files.")
        predictions = list(self.predict_requests(requests, gender, nj, by == "window"))
        return predictions[0] if is_one and by != "window" else predictions

    def predict_requests(
        self,
        requests: Sequence[Request],
        gender: Gender | None = None,
        nj: int | None = None,
        by_window: bool = False,
    ) -> Iterator[Prediction]:
        """Yield the predictions in order, each as soon as it is made, working on `nj` threads."""

        def predict_run(run: list[Request]) -> list[Prediction]:
            with AudioFiles(self.features.sample_rate) as files:
                return [
                    prediction
                    for request in run
                    for prediction in self._predict_request(request, gender, files, by_window)
                ]

        threads = min(nj or usable_cores(), len(requests))
        for predictions in ordered_map(predict_run, _runs_on_one_recording(requests), threads):
            yield from predictions

    def _predict_request(
        self, request: Request, gender: Gender | None, files: AudioFiles, by_window: bool
    ) -> list[Prediction]:
        if not request.utterances and not request.in_memory:
            return [Prediction(request.id, note=request.note, ok=False)]
        known_gender = next((each.gender for each in request.utterances if each.gender), gender)
        speech = find_speech(request, files, self.features)
        prediction = Prediction(request.id, note=request.note, gender=known_gender)
        prediction = prediction.noting(speech.note(request), ok=not speech.problems)
        if speech.problems and not speech.segments:
            return [prediction]
        if by_window:
            start = request.utterances[0].source.start if request.utterances else 0.0
            if timeline := list(self._timeline(prediction, speech.segments, start)):
                return timeline
        return [self._predict_segments(prediction, speech.segments)]

    def _timeline(
        self, prediction: Prediction, segments: Sequence[Segment], offset: float
    ) -> Iterator[Prediction]:
        windows = [
            window
            for window in cut_windows(segments, self.features, at_pauses=True)
            if window.speech_seconds(self.features) >= self.least_speech_seconds
        ]
        for first in range(0, len(windows), MOST_WINDOWS):
            batch = windows[first : first + MOST_WINDOWS]
            scored = self.model.score(batch) if isinstance(self.model, GeneralModel) else None
            for row, window in enumerate(batch):
                start, end = window.span(self.features)
                timed = replace(prediction, start=offset + start, end=offset + end)
                if scored is None:
                    yield self._predict_segments(timed, [window.segment()])
                else:
                    timed = replace(timed, speech_seconds=scored.seconds[row].item())
                    yield self._estimate(timed, scored[row : row + 1])

    def _predict_segments(self, prediction: Prediction, segments: Sequence[Segment]) -> Prediction:
        seconds = speech_seconds(segments, self.features)
        prediction = replace(prediction, speech_seconds=seconds)
        if seconds < self.least_speech_seconds:
            note = f"too little speech; this model needs {self.least_speech_seconds:.1f} s"
            return prediction.noting(note, ok=False)
        if isinstance(self.model, Model):
            embedded = embed(self.model.extractors, segments, self.model.range_check is not None)
            return self._estimate(prediction, Embeddings.side_by_side(embedded))
        if (scored := self.model.hear(segments)) is None:
            return prediction.noting(TAKING_TURNS, ok=False, withheld=True)
        return self._estimate(prediction, scored)

    def _estimate(self, prediction: Prediction, example: Any) -> Prediction:
        """Examples are scored one at a time, so that none depends on its neighbours' rounding."""
        groups, training = self.model.groups, self.model.training
        found = self.model.estimate(example, np.array([prediction.gender or ""]))
        if found.withheld is not None and found.withheld[0]:
            return prediction.noting(OUT_OF_RANGE[found.withheld[0]], ok=False, withheld=True)
        given, used = prediction.gender, str(found.genders[0]) or None
        prediction = prediction.noting(UNUSUAL if found.unusual[0] else "", gender=used)
        if used and given not in (None, used):
            prediction = prediction.noting(f"the model was trained on gender {used} alone")
        if found.ages is not None:
            age, low, high = found.ages[0].tolist()
            # The median hardly ever reaches a limit, but the regressor's own age does.
            raw = age if found.regressor_ages is None else found.regressor_ages[0]
            note = "" if training.youngest < raw < training.oldest else AT_LIMIT
            prediction = prediction.noting(note, age=age, age_low=low, age_high=high)
        if found.groups is not None:
            prediction = replace(prediction, group=groups.names[found.groups[0]])
        if found.probabilities is not None:
            probabilities = dict(zip(groups.names, found.probabilities[0].tolist(), strict=True))
            prediction = replace(prediction, probabilities=probabilities)
        if found.distribution is not None:
            prediction = replace(prediction, distribution=found.distribution[0])
        return prediction


def _runs_on_one_recording(requests: Iterable[Request]) -> Iterator[list[Request]]:
    def location(request: Request) -> str:
        return request.utterances[0].source.location if request.utterances else request.id

    for _, neighbours in groupby(requests, location):
        while run := list(islice(neighbours, REQUESTS_PER_DECODING)):
            yield run
