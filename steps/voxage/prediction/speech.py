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
from voxage.prediction.inputs import Clip, Request


@dataclass
class Speech:
    """`problems` pairs the id of each unusable utterance or clip with what is wrong with it."""

    segments: list[Segment] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)

    def note(self, request: Request) -> str:
        if not self.problems:
            return ""
        name, problem = self.problems[0]
        if (total := len(request.utterances) + len(request.clips)) == 1:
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
    for number, clip in enumerate(request.clips):
        try:
            segment = _clip_segment(clip, settings)
        except AudioError as error:
            speech.problems.append((clip.id, str(error)))
        else:  # each clip is a recording of its own, as a file would be
            speech.segments.append(replace(segment, recording=str(number)))
    return speech


def _clip_segment(clip: Clip, settings: FeatureSettings) -> Segment:
    if isinstance(clip.audio, np.ndarray):
        waveform = conform(clip.audio, clip.sample_rate or 0, settings.sample_rate, clip.channel)
    else:
        waveform = read_audio(clip.audio, settings.sample_rate, clip.channel)
    features = extract([waveform], settings)
    if problem := speech_problem(features, settings):
        raise AudioError(problem)
    return Segment.of_waveform(waveform, features, settings.sample_rate)
