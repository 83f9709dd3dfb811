"""Statistics of pitch, voicing, tempo and the movement of the spectrum."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from voxage.plugins.parameters import ParameterError
from voxage_plugins.embedders._contours import BANDS, Contours, cepstra, measure_contours
from voxage_plugins.embedders._standardise import (
    centre_and_scale,
    opening,
    spread_sample,
    standardise,
)

if TYPE_CHECKING:
    from voxage.embed.example import Example

EXAMPLES_FOR_SCALES, SECONDS_FOR_SCALES = 100, 60
LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
SIZES = (0.25, 0.5, 0.75, 0.9)
LEAST_PAUSE_FRAMES = 15  # A shorter gap is a stop consonant.
SYLLABLE_REACH_FRAMES, SYLLABLE_DIP_DB = 6, 3
QUIETEST_DB = -35  # Below this, loudness follows the room and not the speaker.


def pitch(contours: Contours) -> np.ndarray:
    """Quantiles of the fundamental frequency, in octaves."""
    return _quantiles(contours.pitch, LEVELS)


def intonation(contours: Contours) -> np.ndarray:
    """Sizes of the pitch's slopes and bends: over 10 ms (jitter) and over 50 ms (melody)."""
    changes = []
    for lag in (1, 5):
        slope = contours.pitch[lag:] - contours.pitch[:-lag]
        changes += [slope, slope[lag:] - slope[:-lag]]
    return np.log(np.concatenate([_quantiles(np.abs(each), SIZES) for each in changes]) + 1e-5)


def voicing(contours: Contours) -> np.ndarray:
    """Quantiles of the aperiodic share of voiced frames, which breathiness and creak raise."""
    return np.log(1.001 - _quantiles(contours.periodicity[contours.voiced], LEVELS))


def tempo(contours: Contours) -> np.ndarray:
    """Lengths and rates of voiced stretches, phrases, pauses and syllables."""
    voiced, spoken, gaps = (
        _run_lengths(mask, contours.first)
        for mask in (contours.voiced, contours.speech, ~contours.speech)
    )
    nuclei = _syllable_nuclei(contours)
    lengths = [_quantiles(each, SIZES[1:]) for each in (voiced, spoken, gaps, np.diff(nuclei))]
    counts = [voiced.sum(), gaps.sum(), len(voiced), np.sum(gaps > LEAST_PAUSE_FRAMES), len(nuclei)]
    rates = np.array(counts) / (spoken.sum() or np.nan)
    return np.concatenate([np.log(lengths).ravel(), np.log1p(rates)])


def rhythm(contours: Contours) -> np.ndarray:
    """The modulation spectrum of loudness, from 0.8 to 50 Hz, in decibels and as a root."""
    envelopes = [np.maximum(contours.loudness, QUIETEST_DB), 10 ** (contours.loudness / 40)]
    return _modulation(np.transpose(envelopes), 128, (1, 2, 3, 4, 6, 8, 11, 16, 23, 32, 45))


def articulation(contours: Contours) -> np.ndarray:
    """The modulation spectrum of each of 12 cepstra: how fast the vocal tract moves."""
    shapes = cepstra(contours.bands[contours.speech])[:, :12]
    return _modulation(shapes, 64, (1, 2, 3, 5, 8, 12, 20))


def contrast(contours: Contours) -> np.ndarray:
    """The mean spectrum of voiced speech less that of unvoiced speech, so the channel cancels."""
    voiced, unvoiced = contours.voiced, contours.speech & ~contours.voiced
    if not (voiced.any() and unvoiced.any()):
        return np.full(BANDS, np.nan)
    return contours.bands[voiced].mean(axis=0) - contours.bands[unvoiced].mean(axis=0)


def coupling(contours: Contours) -> np.ndarray:
    """Which bands move together: the matrix logarithm of their correlations, off its diagonal."""
    bands, pairs = contours.bands[contours.speech], np.triu_indices(BANDS, 1)
    if len(bands) <= BANDS:
        return np.full(len(pairs[0]), np.nan)
    scores = (bands - bands.mean(axis=0)) / (bands.std(axis=0) + 1e-3)
    values, vectors = np.linalg.eigh(scores.T @ scores / len(scores))
    return ((vectors * np.log(values + 1e-3)) @ vectors.T)[pairs]


PARTS: dict[str, Callable[[Contours], np.ndarray]] = {
    part.__name__: part
    for part in (pitch, intonation, voicing, tempo, rhythm, articulation, contrast, coupling)
}


class Prosody:
    """Statistics of how someone speaks. They need no UBM and do not depend on gain.

    Parameters
    ----------
    parts : list of names in `PARTS`
        What is stacked. Every part gets the same total variance, whatever its size.

    Attributes
    ----------
    centre_, scale_ : arrays of shape (d,)
        What standardises each statistic on the training examples.
    weights_ : array of shape (d,)
    """

    needs_ubm = False

    def __init__(self, parts: Sequence[str] = tuple(PARTS)) -> None:
        self.parts = list(parts) if isinstance(parts, tuple) else parts
        known = list(PARTS)
        is_list = isinstance(self.parts, list) and len(parts) > 0
        if not is_list or not all(part in known and parts.count(part) == 1 for part in parts):
            raise ParameterError(
                f"parts must list one or more of [{', '.join(known)}], each once, not {parts!r}."
            )

    def fit(self, examples: Sequence[Example]) -> Self:
        sample = [
            self._measure(opening(example, SECONDS_FOR_SCALES), example.sample_rate)
            for example in spread_sample(examples, EXAMPLES_FOR_SCALES)
        ]
        self.centre_, self.scale_ = centre_and_scale(np.array(list(map(np.concatenate, sample))))
        sizes = np.array([len(part) for part in sample[0]])
        self.weights_ = np.repeat(sizes**-0.5, sizes).astype(np.float32)
        return self

    def transform(self, examples: Sequence[Example]) -> np.ndarray:
        """Return (len(examples), d) float32."""
        vectors = [np.concatenate(self._measure(one.audio(), one.sample_rate)) for one in examples]
        return standardise(np.array(vectors), self.centre_, self.scale_) * self.weights_

    def _measure(self, waveforms: Iterable[np.ndarray], sample_rate: int) -> list[np.ndarray]:
        """Return each part, with NaN for whatever the audio is too short to show."""
        contours = measure_contours(waveforms, sample_rate)
        return [PARTS[name](contours) for name in self.parts]


def _quantiles(values: np.ndarray, levels: Sequence[float]) -> np.ndarray:
    known = values[np.isfinite(values)]
    return np.quantile(known, levels) if len(known) else np.full(len(levels), np.nan)


def _run_lengths(mask: np.ndarray, first: np.ndarray) -> np.ndarray:
    """Return the length of each run of True. No run continues into the next waveform."""
    starts = mask & (first | ~np.roll(mask, 1))
    return np.bincount(np.cumsum(starts)[mask])[1:]


def _syllable_nuclei(contours: Contours) -> np.ndarray:
    """Return the voiced frames that are the loudest nearby, and clearly above a dip."""
    if not contours.voiced.any():
        return np.zeros(0, int)
    smooth = np.convolve(contours.loudness, np.hanning(9) / 4)[4:-4]
    reach = SYLLABLE_REACH_FRAMES
    nearby = sliding_window_view(np.pad(smooth, reach, "edge"), 2 * reach + 1)
    is_peak = (nearby.argmax(axis=1) == reach) & (smooth - nearby.min(axis=1) > SYLLABLE_DIP_DB)
    return np.flatnonzero(is_peak & contours.voiced)


def _modulation(series: np.ndarray, window: int, first_bins: Sequence[int]) -> np.ndarray:
    """Return the log power of each column of (T, C) in bands of Welch's periodogram, flattened."""
    if len(series) < window:
        return np.full(series.shape[1] * len(first_bins), np.nan)
    segments = sliding_window_view(series, window, axis=0)[:: window // 2]
    tapered = (segments - segments.mean(axis=2, keepdims=True)) * np.hanning(window)
    power = np.mean(np.abs(np.fft.rfft(tapered)) ** 2, axis=0)
    return np.log(np.add.reduceat(power, first_bins, axis=1) + 1e-9).ravel()
