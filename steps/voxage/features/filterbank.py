"""From samples to the energy in each mel band of each frame."""

import numpy as np
import scipy.fft

from voxage.compiled import compiled
from voxage.features import tables
from voxage.features.settings import FeatureSettings

FULL_SCALE = 32768.0  # HTK and Kaldi work on the values of 16-bit samples.
FRAMES_PER_BLOCK = 128


def band_energies(samples: np.ndarray, settings: FeatureSettings) -> np.ndarray:
    """Return (T, mel_bands + 1): each whole frame's filter outputs, and then its raw energy."""
    shift = settings.shift_samples
    count = max(0, (len(samples) - settings.window_samples) // shift + 1)
    result = np.empty((count, settings.mel_bands + 1), np.float32)
    padded = np.zeros((FRAMES_PER_BLOCK, settings.fft_size), np.float32)
    window, filters = tables.window(settings), tables.mel_filters(settings)
    for start in range(0, count, FRAMES_PER_BLOCK):
        out = result[start : start + FRAMES_PER_BLOCK]
        _frame(
            samples[start * shift :],
            shift,
            window,
            settings.remove_dc,
            np.float32(settings.preemphasis),
            padded,
            out,
        )
        spectrum = np.abs(scipy.fft.rfft(padded[: len(out)]))[:, :-1]
        out[:, :-1] = (spectrum**2 if settings.spectrum == "power" else spectrum) @ filters
    return result


@compiled
def _frame(
    samples: np.ndarray,
    shift: int,
    window: np.ndarray,
    remove_dc: bool,
    preemphasis: float,
    padded: np.ndarray,
    out: np.ndarray,
) -> None:
    for t in range(len(out)):
        x = samples[t * shift : t * shift + len(window)] * np.float32(FULL_SCALE)
        if remove_dc:
            x -= x.mean()
        out[t, -1] = (x * x).sum()
        padded[t, 0] = x[0] * (1 - preemphasis) * window[0]
        for i in range(1, len(window)):
            padded[t, i] = (x[i] - preemphasis * x[i - 1]) * window[i]
