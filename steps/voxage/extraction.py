"""From recordings to screened features, in the same way for training and for prediction."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from voxage.data.audio import AudioError, Recording
from voxage.data.utterance import Source
from voxage.features.frontend import Features, extract
from voxage.features.screen import speech_problem
from voxage.features.settings import FeatureSettings
from voxage.passages import AudioReader


class AudioFiles(ExitStack):
    """Reads sources at one rate. The last recording stays open, so a call is decoded once."""

    def __init__(self, sample_rate: int) -> None:
        super().__init__()
        self.sample_rate = sample_rate
        self._location: str | None = None
        self._opened: Recording | AudioError

    def blocks(self, source: Source) -> Iterator[np.ndarray]:
        if source.location != self._location:
            self.close()
            self._location = source.location
            try:
                self._opened = self.enter_context(Recording(source.location, source.is_command))
            except AudioError as error:
                self._opened = error
        if isinstance(self._opened, AudioError):
            raise self._opened
        return self._opened.blocks(source, self.sample_rate)

    def reader(self, source: Source) -> AudioReader:
        return lambda start, end: self.blocks(
            replace(source, start=source.start + start, end=source.start + end)
        )


def extract_sources(
    sources: Sequence[Source], files: AudioFiles, settings: FeatureSettings
) -> dict[Source, Features | str]:
    """Each source's features, or what is wrong with it.

    The segments of one side of a recording are screened together, since a short one may rightly
    hold nothing but a breath.
    """
    found: dict[Source, Features | str] = {}
    sides: dict[tuple[str, int | None], dict[Source, Features]] = defaultdict(dict)
    for source in sources:
        try:
            sides[source.location, source.channel][source] = extract(files.blocks(source), settings)
        except AudioError as error:
            found[source] = str(error)
    for segments in sides.values():
        problem = speech_problem(_joined(list(segments.values())), settings)
        found |= dict.fromkeys(segments, problem) if problem else segments
    return found


def _joined(segments: Sequence[Features]) -> Features:
    if len(segments) == 1:
        return segments[0]
    frames = np.concatenate([segment.frames for segment in segments])
    return Features(frames, np.concatenate([segment.speech for segment in segments]))
