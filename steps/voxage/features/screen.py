"""Recognise audio that has no usable speech, from the spectral envelopes in its cepstra.

The limits lie beyond what any utterance of speechocean762's training set, or any recording of the
Speech Accent Archive, gives.
"""

import math
from functools import cache

import numpy as np

from voxage.features import tables
from voxage.features.frontend import Features
from voxage.features.settings import FeatureSettings

DECIBELS = 10 / math.log(10)  # For each unit of a power's natural logarithm.
# Averaging over about a phone evens out noise and leaves the changes of speech.
SPAN_SECONDS = 0.08
LEAST_SPANS, MOST_SPANS = 4, 500
LEAST_CEPSTRA = 10  # Fewer blur the envelope too much to judge it.

# Noise changes by under 1 dB, and clean speech by about 5.
STEADY_CHANGE_DB, LIVELY_CHANGE_DB = 1.25, 3.0
MOVING_PEAK_RATIO = 11.0
TONE_PROMINENCE_DB, TONE_WIDTH_MELS, TONE_LEAKAGE = 28.0, 500.0, 0.03
TELEPHONE_TOP_HZ, ABOVE_TELEPHONE_HZ, MISSING_BAND_DB = (2400, 3700), (4900, 8000), -32.0


def speech_problem(
    features: Features, settings: FeatureSettings, narrowband: bool = False
) -> str | None:
    """Return a short note on why un-normalised features hold no usable speech, or else None.

    Whether there is enough speech is for the caller to judge. `narrowband` says that the upper
    band was removed on purpose.
    """
    marked = np.flatnonzero(features.speech)
    if len(marked) == 0:
        return "silence, not speech"
    length = max(round(SPAN_SECONDS / settings.frame_shift), 1)
    count = len(marked) // length
    if count < LEAST_SPANS or settings.cepstra < LEAST_CEPSTRA:
        return None
    spans = marked[: count * length].reshape(count, length)[:: math.ceil(count / MOST_SPANS)]
    cepstra = features.frames.take(spans, axis=0)[..., : settings.cepstra]
    to_shape = _to_shape(settings)
    snapshots = cepstra[:, length // 2] @ to_shape
    averages = np.full(length, 1 / length, np.float32) @ cepstra @ to_shape
    change = _quantile(_quantile(np.abs(_departures(averages)), 0.5), 0.75)

    if _is_tonal(snapshots, settings) or (
        change < LIVELY_CHANGE_DB and _has_moving_peak(snapshots)
    ):
        return "tones or beeps, not speech"
    if change < STEADY_CHANGE_DB:
        return "noise, hum or another steady sound, not speech"
    if not narrowband and _lacks_upper_band(cepstra.reshape(-1, settings.cepstra), settings):
        return (
            f"nothing above 4 kHz, as in telephone audio, but features.sample_rate is "
            f"{settings.sample_rate}; such audio needs a model with features.sample_rate 8000"
        )
    return None


@cache
def _to_shape(settings: FeatureSettings) -> np.ndarray:
    """Return the (cepstra, mel_bands) matrix from a frame to its envelope, in dB about its mean."""
    inverse = np.linalg.pinv(tables.cepstral_transform(settings)[:-1].astype(np.float64))
    inverse[settings.energy_column] = 0
    return (inverse * DECIBELS * _exponent(settings)).astype(np.float32)


def _exponent(settings: FeatureSettings) -> int:
    """Return the power of a filter's output that is proportional to energy."""
    return 1 if settings.spectrum == "power" else 2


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
    departures = (envelopes - _quantile(envelopes, 0.5)).T
    return departures - _quantile(departures, 0.5)


def _lacks_upper_band(cepstra: np.ndarray, settings: FeatureSettings) -> bool:
    """Say if the long-term spectrum of (n, cepstra) falls off a cliff where a telephone's ends."""
    upper, lower, deemphasis = _band_weights(settings)
    if not (upper.any() and lower.any()):
        return False
    power = np.exp(cepstra @ (_to_shape(settings) / DECIBELS))
    energy = cepstra[:, settings.energy_column]
    energy = energy - energy.max()
    if settings.energy == "log_energy":
        levels = np.exp(energy) / (power @ deemphasis)
    else:
        levels = np.exp(energy * _exponent(settings) / math.sqrt(2 * settings.mel_bands))
    spectrum = levels @ power
    return bool(spectrum @ upper < spectrum @ lower * math.exp(MISSING_BAND_DB / DECIBELS))


@cache
def _band_weights(settings: FeatureSettings) -> tuple[np.ndarray, ...]:
    """Return weights that average the bands above and below 4 kHz, and that undo pre-emphasis."""
    hertz = tables.hertz(tables.band_edges(settings)[1:-1])
    masks = [(hertz > low) & (hertz < high) for low, high in (ABOVE_TELEPHONE_HZ, TELEPHONE_TOP_HZ)]
    emphasis = np.abs(1 - settings.preemphasis * np.exp(2j * np.pi * hertz / settings.sample_rate))
    return *(mask / max(mask.sum(), 1) for mask in masks), emphasis.astype(np.float32) ** -2


def _quantile(values: np.ndarray, share: float) -> np.ndarray:
    """Return a quantile along the first axis. NumPy's own would take longer than all the rest."""
    return np.sort(values, axis=0)[int(share * len(values))]
