"""Pitch, loudness and spectrum, frame by frame: what the prosody embedder summarises."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import soxr

from voxage.features.frontend import extract
from voxage.features.pitch import track_pitch
from voxage.features.settings import FeatureSettings
from voxage.features.tables import cepstral_transform

BANDS = 24
NEPERS_TO_DB = 10 / np.log(10)


class Contours(NamedTuple):
    """T frames, 10 ms apart. Levels are relative to each waveform's loud frames."""

    pitch: np.ndarray  # In octaves above 1 Hz; NaN where unvoiced.
    periodicity: np.ndarray
    loudness: np.ndarray  # In decibels.
    bands: np.ndarray  # (T, BANDS) mel band levels, in decibels.
    speech: np.ndarray
    first: np.ndarray  # True where a waveform begins.

    @property
    def voiced(self) -> np.ndarray:
        return np.isfinite(self.pitch)


def measure_contours(waveforms: Iterable[np.ndarray], sample_rate: int) -> Contours:
    """Join the contours of some waveforms, each from its first speech to its last."""
    settings = _settings(16000 if sample_rate >= 16000 else 8000)
    values, marks = np.zeros(0), np.zeros(0, bool)
    pieces = [Contours(values, values, values, np.zeros((0, BANDS)), marks, marks)]
    to_bands = np.linalg.inv(_cosines())
    for waveform in waveforms:
        samples = soxr.resample(waveform, sample_rate, settings.sample_rate)
        features = extract([samples], settings)
        spoken = np.flatnonzero(features.speech)
        if len(spoken) == 0:
            continue
        frames = np.arange(spoken[0], spoken[-1] + 1)
        bands = features.frames[frames] @ to_bands
        bands -= bands.max()
        loudness = np.log(np.exp(bands).sum(axis=1) + 1e-12)
        loud = np.quantile(loudness[features.speech[frames]], 0.95)
        # A window of three shifts is centred on the tracker's next frame.
        hertz, periodicity = np.array(track_pitch(samples, settings.sample_rate))[:, frames + 1]
        pieces.append(
            Contours(
                np.log2(np.where(hertz > 0, hertz, np.nan)),
                periodicity,
                NEPERS_TO_DB * (loudness - loud),
                NEPERS_TO_DB * (bands - loud),
                features.speech[frames],
                frames == frames[0],
            )
        )
    return Contours(*map(np.concatenate, zip(*pieces, strict=True)))


def cepstra(bands: np.ndarray) -> np.ndarray:
    return bands @ _cosines()


@cache
def _settings(sample_rate: int) -> FeatureSettings:
    """A front end that keeps every cepstrum, so that the band levels can be had back."""
    return FeatureSettings(
        sample_rate=sample_rate,
        frame_length=0.03,
        preemphasis=0,
        window="hann",
        mel_bands=BANDS,
        low_frequency=50,
        cepstra=BANDS,
        lifter=0,
        energy="c0",
        delta_order=0,
        speech_range_db=25,
    )


@cache
def _cosines() -> np.ndarray:
    """The front end's own transform, (bands, cepstra), which is the same at either rate."""
    return cepstral_transform(_settings(8000))[:BANDS].astype(np.float64)
