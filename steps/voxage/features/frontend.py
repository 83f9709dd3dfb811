"""From a stream of samples to MFCC frames and speech marks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from voxage.features import tables
from voxage.features.settings import FeatureSettings
from voxage.features.speech import Levels, mark_speech, measure_levels

# The mean square of loud speech at an ordinary level (−20 dB of full scale), in 16-bit steps.
NOMINAL_POWER = 3277.0**2


@dataclass(frozen=True)
class Features:
    frames: np.ndarray  # (T, D) float32, not normalised
    speech: np.ndarray  # (T,) bool


def extract(blocks: Iterable[np.ndarray], settings: FeatureSettings) -> Features:
    """Compute the features of mono audio in [-1, 1] at `settings.sample_rate`.

    The audio may be cut into blocks anywhere, and only one block is held at a time. Samples after
    the last whole frame are dropped.
    """
    from voxage.features.deltas import fill_deltas

    pieces = list(_band_energies_by_block(blocks, settings))
    energies = np.concatenate([np.empty(0, np.float32), *(piece[:, -1] for piece in pieces)])
    levels = measure_levels(energies)
    floors, transform = _floors(levels, settings), tables.cepstral_transform(settings)

    frames = np.empty((len(energies), settings.dimension), np.float32)
    start = 0
    for piece in pieces:
        np.log(np.maximum(piece, floors, out=piece), out=piece)
        np.matmul(piece, transform, out=frames[start : start + len(piece), : settings.cepstra])
        start += len(piece)
    fill_deltas(frames, settings.cepstra, settings.delta_window)
    return Features(frames, mark_speech(energies, levels, settings))


def _band_energies_by_block(
    blocks: Iterable[np.ndarray], settings: FeatureSettings
) -> Iterator[np.ndarray]:
    from voxage.features.filterbank import band_energies

    pending = np.empty(0, np.float32)
    for block in blocks:
        joined = np.concatenate([pending, block]) if len(pending) else block
        samples = np.require(joined, np.float32, ["C_CONTIGUOUS", "WRITEABLE"])
        piece = band_energies(samples, settings)
        pending = samples[len(piece) * settings.shift_samples :].copy()
        yield piece


def _floors(levels: Levels | None, settings: FeatureSettings) -> np.ndarray:
    """Return the least value of each band and of the energy, (mel_bands + 1,).

    A fixed floor would flatten the spectrum of a quiet recording and not that of a loud copy.
    """
    floors = np.full(settings.mel_bands + 1, settings.band_floor, np.float32)
    if settings.floor_follows_level and levels is not None:
        power_gain = levels.loud / (NOMINAL_POWER * settings.window_samples)
        floors[:-1] *= power_gain if settings.spectrum == "power" else power_gain**0.5
        floors[-1] *= power_gain
    return floors
