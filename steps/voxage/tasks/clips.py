"""Reading the stored features of utterances, with their audio at hand."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from voxage.audio.reader import AudioFiles
from voxage.data.utterance import Source
from voxage.embed.segments import Segment
from voxage.features.store import Entry, FeatureReader


class Clip(NamedTuple):
    """An utterance, its audio and its features."""

    id: str
    recording: str
    source: Source
    entry: Entry


class ClipReader(ExitStack):
    def __init__(self, sample_rate: int) -> None:
        super().__init__()
        self._features = self.enter_context(FeatureReader())
        self._files = self.enter_context(AudioFiles(sample_rate))

    def segments(self, clips: Sequence[Clip]) -> list[Segment]:
        return [
            Segment(
                clip.recording, self._features.read(clip.entry), self._files.reader(clip.source)
            )
            for clip in clips
        ]
