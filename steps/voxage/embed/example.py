"""An example, as an embedder plugin sees it."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

import numpy as np

from voxage.embed.segments import Segment, speech_seconds
from voxage.features.frontend import extract
from voxage.features.normalise import normalise
from voxage.features.settings import FeatureSettings
from voxage.gmm.model import Gmm
from voxage.gmm.statistics import Statistics, accumulate

LONGEST_WAVEFORM_SECONDS = 30


def speech_frames(segments: Sequence[Segment], settings: FeatureSettings) -> np.ndarray:
    """The speech frames (T, D), with each recording normalised by itself."""
    by_recording = defaultdict(list)
    for segment in segments:
        features = segment.features
        by_recording[segment.recording].append(features.frames.compress(features.speech, axis=0))
    return np.concatenate(
        [normalise(np.concatenate(frames), settings) for frames in by_recording.values()]
    )


class Example:
    """The speech that is to become one vector. Nothing is read or computed until it is used."""

    def __init__(
        self, segments: Sequence[Segment], settings: FeatureSettings, ubm: Gmm | None
    ) -> None:
        self._segments = segments
        self._settings = settings
        self._ubm = ubm
        self.sample_rate = settings.sample_rate

    @classmethod
    def from_waveform(cls, samples: np.ndarray, settings: FeatureSettings, ubm: Gmm) -> Self:
        """Make an example of mono float32 samples at `settings.sample_rate`."""
        features = extract([samples], settings)
        return cls([Segment.of_waveform(samples, features, settings.sample_rate)], settings, ubm)

    @property
    def ubm(self) -> Gmm:
        if self._ubm is None:
            raise ValueError("it uses the UBM, so it must not set needs_ubm = False")
        return self._ubm

    @cached_property
    def speech_seconds(self) -> float:
        return speech_seconds(self._segments, self._settings)

    @cached_property
    def features(self) -> np.ndarray:
        """Normalised speech frames (T, D), in float32."""
        return speech_frames(self._segments, self._settings)

    @cached_property
    def statistics(self) -> Statistics:
        """Baum-Welch statistics under the UBM, with the second order's diagonal."""
        return accumulate(self.ubm, self.features, "diagonal")

    def audio(self) -> Iterator[np.ndarray]:
        """Mono waveforms with their pauses: one per utterance, or per 30 s of a longer one."""
        longest = (
            LONGEST_WAVEFORM_SECONDS - self._settings.frame_length
        ) / self._settings.frame_shift
        for segment in self._segments:
            for part in segment.split(math.ceil(len(segment) / int(longest))):
                if part.features.speech.any():
                    yield part.waveform(self._settings)
