"""The window, the mel filters and the cosine transform that a front end's settings imply."""

from functools import cache

import numpy as np

from voxage.features.settings import FeatureSettings


def mel(frequency: np.ndarray | float) -> np.ndarray:
    return 1127 * np.log1p(np.asarray(frequency) / 700)


def hertz(mels: np.ndarray) -> np.ndarray:
    return 700 * np.expm1(mels / 1127)


@cache
def window(settings: FeatureSettings) -> np.ndarray:
    """Return the taper, (window_samples,)."""
    if settings.window == "hamming":
        return np.hamming(settings.window_samples).astype(np.float32)
    exponent = 0.85 if settings.window == "povey" else 1
    return (np.hanning(settings.window_samples) ** exponent).astype(np.float32)


@cache
def band_edges(settings: FeatureSettings) -> np.ndarray:
    """Return (mel_bands + 2,) mels. Band b rises from edge b, peaks at b + 1 and ends at b + 2."""
    low, top = mel(settings.low_frequency), mel(settings.top_frequency)
    return np.linspace(low, top, settings.mel_bands + 2)


@cache
def mel_filters(settings: FeatureSettings) -> np.ndarray:
    """Return triangular filters, (mel_bands, fft_size / 2). None of them reaches the last bin."""
    bins = mel(np.arange(settings.fft_size // 2) * settings.sample_rate / settings.fft_size)
    edges = band_edges(settings)
    distance = np.abs(bins - edges[1:-1, None]) / (edges[1] - edges[0])
    return np.maximum(1 - distance, 0).astype(np.float32)


@cache
def cepstral_transform(settings: FeatureSettings) -> np.ndarray:
    """Return the (mel_bands + 1, cepstra) matrix from log bands and log energy to a frame.

    It holds the DCT with HTK's scale, the lifter, and the choice and place of the energy term.
    """
    bands, order = settings.mel_bands, np.arange(settings.cepstra)
    transform = np.zeros((bands + 1, settings.cepstra))
    angles = np.pi / bands * np.outer(np.arange(bands) + 0.5, order)
    transform[:bands] = np.sqrt(2 / bands) * np.cos(angles)
    if settings.lifter:
        transform *= 1 + settings.lifter / 2 * np.sin(np.pi * order / settings.lifter)
    if settings.energy == "log_energy":
        transform[:, 0] = np.arange(bands + 1) == bands
    if settings.energy_position == "last":
        transform = np.roll(transform, -1, axis=1)
    return transform.astype(np.float32)
