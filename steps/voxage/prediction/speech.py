"""From a request's audio to segments of speech, by the front end and the screens of training."""

from dataclasses import dataclass, field, replace

import numpy as np

from voxage.audio.reader import AudioFiles
from voxage.audio.recording import AudioError, conform, read_audio
from voxage.embed.segments import Segment
from voxage.features.extraction import extract_sources
from voxage.features.frontend import extract
from voxage.features.screen import speech_problem
from voxage.features.settings import FeatureSettings
from voxage.prediction.inputs import AudioInMemory, Request


@dataclass
class Speech:
    """`problems` pairs the id of each unusable utterance or array with what is wrong with it."""

    segments: list[Segment] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)

    def note(self, request: Request) -> str:
        if not self.problems:
            return ""
        name, problem = self.problems[0]
        if (total := len(request.utterances) + len(request.in_memory)) == 1:
            return problem
        return f"{len(self.problems)} of {total} unusable, such as {name}: {problem}"


def find_speech(request: Request, files: AudioFiles, settings: FeatureSettings) -> Speech:
    """The segments read their samples through `files`, so use them before it is closed."""
    speech = Speech()
    extracted = extract_sources([each.source for each in request.utterances], files, settings)
    for utterance in request.utterances:
        features = extracted[utterance.source]
        if isinstance(features, str):
            speech.problems.append((utterance.id, features))
        elif features.speech.any():
            reader = files.reader(utterance.source)
            speech.segments.append(Segment(utterance.recording, features, reader))
    for number, given in enumerate(request.in_memory):
        try:
            segment = _memory_segment(given, settings)
        except AudioError as error:
            speech.problems.append((given.id, str(error)))
        else:  # each is a recording of its own, as a file would be
            speech.segments.append(replace(segment, recording=str(number)))
    return speech


def _memory_segment(given: AudioInMemory, settings: FeatureSettings) -> Segment:
    if isinstance(given.audio, np.ndarray):
        waveform = conform(given.audio, given.sample_rate or 0, settings.sample_rate, given.channel)
    else:
        waveform = read_audio(given.audio, settings.sample_rate, given.channel)
    features = extract([waveform], settings)
    if problem := speech_problem(features, settings):
        raise AudioError(problem)
    return Segment.of_waveform(waveform, features, settings.sample_rate)
