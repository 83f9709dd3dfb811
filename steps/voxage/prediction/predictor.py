"""The Python API: `voxage.load(path).predict(...)`."""

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, get_args

import numpy as np
from threadpoolctl import ThreadpoolController

from voxage.audio.reader import AudioFiles
from voxage.audio.recording import AudioError, conform
from voxage.base.cores import usable_cores
from voxage.base.errors import VoxageError, suggestion
from voxage.data.examples import ExampleUnit
from voxage.data.settings import DataSettings
from voxage.data.utterance import GENDERS, Gender
from voxage.embed.embeddings import Embeddings
from voxage.embed.extractor import embed
from voxage.embed.segments import LEAST_SPEECH_SECONDS, Segment, speech_seconds
from voxage.features.extraction import extract_sources
from voxage.features.frontend import extract
from voxage.features.screen import speech_problem
from voxage.model.model import Model
from voxage.prediction.inputs import Request, channel_number, is_collection, requests

# Neighbouring requests often share a recording, and are scored by one matrix product.
BATCH = 64
UNUSUAL = "unlike the training audio; the age may be far off"
AT_LIMIT = "at the limit of the ages that the model knows; the true age may lie beyond"


@dataclass(frozen=True)
class Prediction:
    """An age in years, with its 90% interval. `ok` is false if any audio could not be used."""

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


@dataclass(frozen=True)
class _Heard:
    """A request after the front end and the embedders. It lacks `vectors` if it gets no age."""

    prediction: Prediction
    vectors: Embeddings | None = None


class Predictor:
    def __init__(self, model: Model) -> None:
        self.model = model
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
        by: ExampleUnit = "utterance",
        nj: int | None = None,
    ) -> Prediction | list[Prediction]:
        """Predict one audio file or array, or else a list of them, a folder or a table.

        An array needs its `sample_rate`. Audio that cannot be used raises nothing: its prediction
        has a `note` and no `age`.
        """
        if gender not in (None, *GENDERS):
            raise VoxageError(f"gender must be 'f', 'm' or None, not {gender!r}.")
        if by not in get_args(ExampleUnit):
            raise VoxageError(f"by is {by!r}. {suggestion(str(by), get_args(ExampleUnit))}")
        channel = channel_number(channel)
        if isinstance(audio, str | os.PathLike):
            found = self.predict([audio], gender=gender, channel=channel, by=by, nj=nj)
            return found if is_collection(os.fspath(audio)) else found[0]  # type: ignore[index]
        items = [audio] if hasattr(audio, "shape") else list(audio)
        if all(isinstance(item, str | os.PathLike) for item in items):
            asked = requests(map(os.fspath, items), by, channel, DataSettings())
            return list(self.predict_requests(asked, gender, nj))

        if not all(getattr(item, "ndim", 0) for item in items):
            raise VoxageError("Pass either paths or NumPy arrays of samples.")
        if sample_rate is None:
            raise VoxageError("An array needs its rate: predict(samples, sample_rate=16000).")
        heard = [
            self._hear_array(Prediction(str(index), gender=gender), samples, sample_rate, channel)
            for index, samples in enumerate(items)
        ]
        return self._estimate(heard)[0] if hasattr(audio, "shape") else self._estimate(heard)

    def predict_requests(
        self, asked: Sequence[Request], gender: Gender | None = None, nj: int | None = None
    ) -> Iterator[Prediction]:
        """Yield the predictions in order, working on `nj` threads."""

        def predict_batch(batch: Sequence[Request]) -> list[Prediction]:
            with AudioFiles(self.features.sample_rate) as files:
                return self._estimate([self._hear_request(each, gender, files) for each in batch])

        threads = min(nj or usable_cores(), len(asked))
        size = min(BATCH, math.ceil(len(asked) / max(threads, 1))) or 1
        batches = [asked[start : start + size] for start in range(0, len(asked), size)]
        if threads <= 1:
            for batch in batches:
                yield from predict_batch(batch)
            return
        with ThreadpoolController().limit(limits=1), ThreadPoolExecutor(threads) as pool:
            for predictions in pool.map(predict_batch, batches):
                yield from predictions

    def _hear_request(self, request: Request, gender: Gender | None, files: AudioFiles) -> _Heard:
        utterances = request.utterances
        if not utterances:
            return _Heard(Prediction(request.id, note=request.problem, ok=False))
        extracted = extract_sources([each.source for each in utterances], files, self.features)
        segments, problems = [], {}
        for utterance in utterances:
            features = extracted[utterance.source]
            if isinstance(features, str):
                problems[utterance.id] = features
            elif features.speech.any():
                reader = files.reader(utterance.source)
                segments.append(Segment(utterance.recording, features, reader))

        prediction = Prediction(request.id, gender=utterances[0].gender or gender, ok=not problems)
        if problems:
            name, note = next(iter(problems.items()))
            if len(utterances) > 1:
                note = f"{len(problems)} of {len(utterances)} unusable, such as {name}: {note}"
            prediction = replace(prediction, note=note)
        return self._hear(prediction, segments) if segments or not problems else _Heard(prediction)

    def _hear_array(
        self, prediction: Prediction, samples: np.ndarray, rate: int, channel: int | None
    ) -> _Heard:
        try:
            waveform = conform(samples, rate, self.features.sample_rate, channel)
        except AudioError as error:
            return _Heard(replace(prediction, note=str(error), ok=False))
        features = extract([waveform], self.features)
        if problem := speech_problem(features, self.features):
            return _Heard(replace(prediction, note=problem, ok=False))
        return self._hear(
            prediction, [Segment.of_waveform(waveform, features, self.features.sample_rate)]
        )

    def _hear(self, prediction: Prediction, segments: Sequence[Segment]) -> _Heard:
        seconds = speech_seconds(segments, self.features)
        prediction = replace(prediction, speech_seconds=seconds)
        if seconds < self.least_speech_seconds:
            note = f"too little speech; this model needs {self.least_speech_seconds:.1f} s"
            return _Heard(replace(prediction, note=_joined([prediction.note, note]), ok=False))
        return _Heard(prediction, Embeddings.side_by_side(embed(self.model.extractors, segments)))

    def _estimate(self, heard: Sequence[_Heard]) -> list[Prediction]:
        predictions = [each.prediction for each in heard]
        usable = {index: each.vectors for index, each in enumerate(heard) if each.vectors}
        if not usable:
            return predictions
        genders = np.array([predictions[index].gender or "" for index in usable])
        found = self.model.system.estimate(Embeddings.stacked(list(usable.values())), genders)
        names, training = self.model.groups.names, self.model.training

        for row, index in enumerate(usable):
            given, used = predictions[index], str(found.genders[row]) or None
            notes, values = [given.note, UNUSUAL * bool(found.unusual[row])], {}
            if used and given.gender not in (None, used):
                notes.append(f"the model was trained on gender {used} alone")
            if found.ages is not None:
                age, low, high = found.ages[row].tolist()
                group = names[int(self.model.groups.index(age))]
                values = {"age": age, "age_low": low, "age_high": high, "group": group}
                notes.append(AT_LIMIT * (not training.youngest < age < training.oldest))
            if found.probabilities is not None:
                probabilities = dict(zip(names, found.probabilities[row].tolist(), strict=True))
                group = max(probabilities, key=probabilities.__getitem__)
                values |= {"group": group, "probabilities": probabilities}
            predictions[index] = replace(given, note=_joined(notes), gender=used, **values)
        return predictions


def _joined(notes: Iterable[str]) -> str:
    return "; ".join(filter(None, notes))
