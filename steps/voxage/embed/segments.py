"""Stretches of speech, and how they are cut into crops."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from voxage.audio.reader import ReadSamples
from voxage.features.frontend import Features
from voxage.features.settings import FeatureSettings

# Less speech than this says nothing about age.
LEAST_SPEECH_SECONDS = 0.5
# A crop may fall this far short of its length, so that it can end where an utterance does.
SHORTEST_CROP = 0.75
QUIET_SHARE = 0.05


@dataclass(frozen=True)
class Segment:
    """An utterance, or the part of it that begins at `first_frame`."""

    recording: str
    features: Features
    read: ReadSamples
    first_frame: int = 0

    @classmethod
    def of_waveform(cls, samples: np.ndarray, features: Features, sample_rate: int) -> Self:
        def read(start: float, end: float) -> list[np.ndarray]:
            return [samples[round(start * sample_rate) : round(end * sample_rate)]]

        return cls("", features, read)

    def __len__(self) -> int:
        return len(self.features.speech)

    def split(self, count: int) -> list[Self]:
        """Cut into `count` equal parts."""
        if count <= 1:
            return [self]
        frames, speech = self.features.frames, self.features.speech
        return [
            type(self)(
                self.recording,
                Features(frames[start:stop], speech[start:stop]),
                self.read,
                self.first_frame + start,
            )
            for start, stop in pairwise(len(self) * part // count for part in range(count + 1))
        ]

    def waveform(self, settings: FeatureSettings) -> np.ndarray:
        start = self.first_frame * settings.shift_samples
        end = start + (len(self) - 1) * settings.shift_samples + settings.window_samples
        blocks = self.read(start / settings.sample_rate, end / settings.sample_rate)
        return np.concatenate(list(blocks))


def speech_seconds(segments: Iterable[Segment], settings: FeatureSettings) -> float:
    return sum(np.count_nonzero(each.features.speech) for each in segments) * settings.frame_shift


def snr(segments: Iterable[Segment], settings: FeatureSettings) -> float:
    """How far the loud frames stand above the quiet ones, in decibels, averaged over segments."""
    spreads, lengths = [], []
    for segment in segments:
        energies = np.sort(segment.features.frames[:, settings.energy_column])
        margin = int(QUIET_SHARE * len(energies))
        spreads.append(energies[-1 - margin] - energies[margin])
        lengths.append(len(energies))
    decibels = 10 / math.log(10)
    if settings.energy == "c0":
        decibels *= (1 if settings.spectrum == "power" else 2) / math.sqrt(2 * settings.mel_bands)
    return float(np.average(spreads, weights=lengths)) * decibels


def cut(segments: Sequence[Segment], frames: float) -> list[list[Segment]]:
    """Cut into consecutive stretches of about `frames` frames. The last may be much shorter."""
    stretches: list[list[Segment]] = [[]]
    length = 0
    for segment in segments:
        for part in segment.split(round(len(segment) / frames)):
            if length >= SHORTEST_CROP * frames:
                stretches.append([])
                length = 0
            stretches[-1].append(part)
            length += len(part)
    return stretches


def crops(
    segments: Sequence[Segment], seconds: float, count: int, settings: FeatureSettings
) -> list[Sequence[Segment]]:
    """Up to `count` evenly spread crops that hold speech, or else the segments as they are."""
    frames = seconds / settings.frame_shift
    usable = [
        crop
        for crop in cut(segments, frames)
        if sum(map(len, crop)) >= SHORTEST_CROP * frames
        and speech_seconds(crop, settings) >= LEAST_SPEECH_SECONDS
    ]
    count = min(count, len(usable))
    spread = [usable[len(usable) * (2 * index + 1) // (2 * count)] for index in range(count)]
    return [*spread] or [segments]
