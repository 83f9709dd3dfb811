"""Reading many sources, with each recording opened once."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from voxage.audio.recording import AudioError, Recording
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

    def reader(self, source: Source) -> ReadSamples:
        return lambda start, end: self.blocks(
            replace(source, start=source.start + start, end=source.start + end)
        )
