"""Whisper's input: a log mel spectrogram (Radford et al., 2022, section 2.2)."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

SAMPLE_RATE, WINDOW, SHIFT = 16000, 400, 160
RANGE_BELS = 8
# Slaney's scale is linear up to 1 kHz, which is 15 mels, and then has 27 mels to a ratio of 6.4.
KNEE_HZ, KNEE_MELS, LOG_STEP = 1000, 15, np.log(6.4) / 27


def log_mel(waveform: np.ndarray, bands: int) -> np.ndarray:
    """Return (len(waveform) // SHIFT, bands) float32."""
    frames = sliding_window_view(np.pad(waveform, WINDOW // 2, "reflect"), WINDOW)[::SHIFT][:-1]
    spectra = np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1])
    power = spectra.real**2 + spectra.imag**2
    bels = np.log10(np.maximum(power @ _filters(bands), 1e-10))
    return (np.maximum(bels, bels.max() - RANGE_BELS) / 4 + 1).astype(np.float32)


@cache
def _filters(bands: int) -> np.ndarray:
    """Triangles of equal area, (WINDOW // 2 + 1, bands)."""
    mels = np.linspace(0, KNEE_MELS + np.log(SAMPLE_RATE / 2 / KNEE_HZ) / LOG_STEP, bands + 2)
    edges = KNEE_HZ * np.where(
        mels < KNEE_MELS, mels / KNEE_MELS, np.exp((mels - KNEE_MELS) * LOG_STEP)
    )
    low, centre, high = edges[:-2], edges[1:-1], edges[2:]
    hertz = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)[:, None]
    slopes = np.minimum((hertz - low) / (centre - low), (high - hertz) / (high - centre))
    return np.maximum(slopes, 0) * 2 / (high - low)
