"""Recognise audio that has no usable speech, from the spectral envelopes in its cepstra.

Each limit lies beyond what any utterance of speechocean762's training set, or any recording or
three-second crop of the Speech Accent Archive, gives with the three presets.
"""

import math
from functools import cache

import numpy as np

from voxage.features import tables
from voxage.features.frontend import Features
from voxage.features.settings import FeatureSettings

DECIBELS = 10 / np.log(10)  # For each unit of a power's natural logarithm.
# Averaging over about a phone evens out noise and leaves the changes of speech.
SPAN_SECONDS = 0.08
LEAST_SPANS, MOST_SPANS = 4, 500
LEAST_CEPSTRA = 10  # Fewer blur the envelope too much to judge it.

# Noise changes by under 0.8 dB, and clean speech by about 5.
STEADY_CHANGE_DB, LIVELY_CHANGE_DB = 1.1, 3.0
MOVING_PEAK_RATIO = 11.0
TONE_PROMINENCE_DB, TONE_WIDTH_MELS, TONE_LEAKAGE = 28.0, 500.0, 0.03
TELEPHONE_TOP_HZ, ABOVE_TELEPHONE_HZ, MISSING_BAND_DB = (2400, 3700), 4900, -32.0


def speech_problem(features: Features, settings: FeatureSettings) -> str | None:
    """Return a short note on why un-normalised features hold no usable speech, or else None.

    Whether there is enough speech is for the caller to judge.
    """
    marked = np.flatnonzero(features.speech)
    if len(marked) == 0:
        return "silence, not speech"
    length = max(round(SPAN_SECONDS / settings.frame_shift), 1)
    count = len(marked) // length
    if count < LEAST_SPANS or settings.cepstra < LEAST_CEPSTRA:
        return None
    spans = marked[: count * length].reshape(count, length)[:: math.ceil(count / MOST_SPANS)]
    cepstra = features.frames[spans, : settings.cepstra]
    envelopes = cepstra @ _to_envelope(settings)  # (spans, frames, bands), in decibels
    snapshots = envelopes[:, length // 2]
    change = _quantile(_quantile(np.abs(_departures(envelopes.mean(axis=1))), 0.5), 0.75)

    if _is_tonal(snapshots, settings) or (
        change < LIVELY_CHANGE_DB and _has_moving_peak(snapshots)
    ):
        return "tones or beeps, not speech"
    if change < STEADY_CHANGE_DB:
        return "noise, hum or another steady sound, not speech"
    if _lacks_upper_band(envelopes, cepstra[..., settings.energy_column], settings):
        return (
            f"nothing above 4 kHz, as in telephone audio, but features.sample_rate is "
            f"{settings.sample_rate}; such audio needs a model with features.sample_rate 8000"
        )
    return None


@cache
def _to_envelope(settings: FeatureSettings) -> np.ndarray:
    """Return the (cepstra, mel_bands) matrix that undoes the lifter and the DCT."""
    inverse = np.linalg.pinv(tables.cepstral_transform(settings)[:-1].astype(np.float64))
    return inverse * DECIBELS * (1 if settings.spectrum == "power" else 2)


def _is_tonal(envelopes: np.ndarray, settings: FeatureSettings) -> bool:
    """Say if most of (n, bands) envelopes are one high peak with next to nothing away from it."""
    prominence = envelopes.max(axis=1) - _quantile(envelopes.T, 0.5)
    if _quantile(prominence, 0.25) < TONE_PROMINENCE_DB:
        return False
    centres, power = tables.band_edges(settings)[1:-1], np.exp(envelopes / DECIBELS)
    far = np.abs(centres - centres[envelopes.argmax(axis=1), None]) > TONE_WIDTH_MELS
    return bool(_quantile((power * far).sum(axis=1) / power.sum(axis=1), 0.5) < TONE_LEAKAGE)


def _has_moving_peak(envelopes: np.ndarray) -> bool:
    """Say if a few bands change far more than the rest, as when a tone moves over a background."""
    departures = _departures(envelopes)
    standing_out = departures.max(axis=0) > MOVING_PEAK_RATIO * _quantile(np.abs(departures), 0.5)
    return bool(standing_out.mean() > 0.25)


def _departures(envelopes: np.ndarray) -> np.ndarray:
    """Return (bands, n): how (n, bands) envelopes differ from their usual shape, level aside."""
    shapes = envelopes - envelopes.mean(axis=1, keepdims=True)
    departures = (shapes - _quantile(shapes, 0.5)).T
    return departures - _quantile(departures, 0.5)


def _lacks_upper_band(envelopes: np.ndarray, energy: np.ndarray, settings: FeatureSettings) -> bool:
    """Say if the long-term spectrum falls off a cliff where a telephone's band ends."""
    hertz = tables.hertz(tables.band_edges(settings)[1:-1])
    upper = (hertz > ABOVE_TELEPHONE_HZ) & (hertz < 8000)
    lower = (hertz > TELEPHONE_TOP_HZ[0]) & (hertz < TELEPHONE_TOP_HZ[1])
    if not (upper.any() and lower.any()):
        return False
    power = np.exp(envelopes / DECIBELS)
    if settings.energy == "log_energy":
        # Without c0 the envelopes have lost their level. The energy before pre-emphasis gives it.
        turns = np.exp(2j * np.pi * hertz / settings.sample_rate)
        emphasis = np.abs(1 - settings.preemphasis * turns) ** 2
        power *= (np.exp(energy, dtype=np.float64) / (power @ (1 / emphasis)))[..., None]
    total = power.sum(axis=(0, 1))
    return bool(DECIBELS * np.log(total[upper].mean() / total[lower].mean()) < MISSING_BAND_DB)


def _quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Return a quantile along the first axis. NumPy's own would take longer than all the rest."""
    ordered, place = np.sort(values, axis=0), share * (len(values) - 1)
    return (ordered[math.floor(place)] + ordered[math.ceil(place)]) / 2
