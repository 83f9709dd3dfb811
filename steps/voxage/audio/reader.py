"""Reading many sources, with each recording opened once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from voxage.audio.degrade import DegradedAudio
from voxage.audio.errors import AudioError
from voxage.audio.recording import Recording
from voxage.audio.source import Source

# Gives the samples between two times, in seconds from the start of an utterance.
ReadSamples = Callable[[float, float], Iterable[np.ndarray]]


class AudioFiles(ExitStack):
    """Reads sources at one rate. The last recording stays open, so a call is decoded once."""

    def __init__(self, sample_rate: int) -> None:
        super().__init__()
        self.sample_rate = sample_rate
        self._location: str | None = None
        self._opened: Recording | AudioError
        self._degraded: dict[Source, DegradedAudio] = {}

    def blocks(self, source: Source) -> Iterator[np.ndarray]:
        if source.degradation:
            return self._degrade(source).blocks()
        return self._open(source).blocks(source, self.sample_rate)

    def reader(self, source: Source) -> ReadSamples:
        def read(start: float, end: float) -> Iterator[np.ndarray]:
            if source.degradation:
                rate = self.sample_rate
                return self._degrade(source).blocks(round(start * rate), round(end * rate))
            return self.blocks(replace(source, start=source.start + start, end=source.start + end))

        return read

    def _open(self, source: Source) -> Recording:
        if source.location != self._location:
            self.close()
            self.callback(self._forget_degraded)
            self._location = source.location
            try:
                self._opened = self.enter_context(Recording(source.location, source.is_command))
            except AudioError as error:
                self._opened = error
        if isinstance(self._opened, AudioError):
            raise self._opened
        return self._opened

    def _degrade(self, source: Source) -> DegradedAudio:
        if source not in self._degraded:
            self._forget_degraded()
            clean = self.blocks(replace(source, degradation=""))
            self._degraded[source] = DegradedAudio(clean, self.sample_rate, source.degradation)
        return self._degraded[source]

    def _forget_degraded(self) -> None:
        while self._degraded:
            self._degraded.popitem()[1].close()
