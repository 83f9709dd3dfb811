"""From samples to the energy in each mel band of each frame."""

from functools import cache
from typing import NamedTuple

import numpy as np

from voxage.base.compiled import compiled
from voxage.base.lanes import LANES, Lanes, broadcast, load, square_root, store
from voxage.features import tables
from voxage.features.fft import FftPlan, plan_fft, power_spectrum
from voxage.features.settings import FeatureSettings

FULL_SCALE = 32768.0  # HTK and Kaldi work on the values of 16-bit samples.
# Each lane takes a run of frames, so that the samples they share are transposed only once.
FRAMES_PER_RUN = 8


class _Plan(NamedTuple):
    shift: int
    remove_dc: bool
    preemphasis: float
    window: np.ndarray  # (window_samples,)
    magnitude: bool
    filters: np.ndarray  # (mel_bands, fft_size / 2)
    supports: np.ndarray  # (mel_bands, 2): where each filter starts and stops


def band_energies(samples: np.ndarray, settings: FeatureSettings) -> np.ndarray:
    """Return (T, mel_bands + 1): each whole frame's filter outputs, and then its raw energy."""
    count = max(0, (len(samples) - settings.window_samples) // settings.shift_samples + 1)
    result = np.empty((count, settings.mel_bands + 1), np.float32)
    _analyse(samples, _plan(settings), plan_fft(settings.fft_size), result)
    return result


@cache
def _plan(settings: FeatureSettings) -> _Plan:
    filters = tables.mel_filters(settings)
    return _Plan(
        settings.shift_samples,
        settings.remove_dc,
        settings.preemphasis,
        tables.window(settings),
        settings.spectrum == "magnitude",
        filters,
        np.array([(bins[0], bins[-1] + 1) for bins in map(np.flatnonzero, filters)]),
    )


@compiled
def _analyse(samples: np.ndarray, plan: _Plan, fft: FftPlan, result: np.ndarray) -> None:
    count, columns = result.shape
    shift, overlap = plan.shift, len(plan.window) - plan.shift
    runs = _lane_matrix(FRAMES_PER_RUN * shift + overlap)
    work, spectrum = _lane_matrix(len(fft.rows)), _lane_matrix(len(fft.rows) // 2)
    bands = _lane_matrix(columns)

    for start in range(0, count, LANES * FRAMES_PER_RUN):
        run = min(FRAMES_PER_RUN, (count - start + LANES - 1) // LANES)
        _transpose(samples[start * shift :], run * shift, runs[: run * shift + overlap])
        for step in range(run):
            store(bands, columns - 1, 0, _taper(runs[step * shift :], plan, fft.rows, work))
            power_spectrum(work, fft, spectrum)
            _filter(spectrum, plan, bands)
            for lane in range(LANES):
                frame = start + lane * run + step
                if frame < count:
                    for column in range(columns):
                        result[frame, column] = bands[column, lane]


@compiled
def _lane_matrix(rows: int) -> np.ndarray:
    spare = np.empty((rows + 1) * LANES, np.float32)
    start = -(np.intp(spare.ctypes.data) // 4) % LANES
    return spare[start : start + rows * LANES].reshape(rows, LANES)


@compiled
def _transpose(samples: np.ndarray, spacing: int, runs: np.ndarray) -> None:
    """Give each lane the samples from `spacing` after those of the lane before it."""
    last, scale = len(samples) - 1, np.float32(FULL_SCALE)
    for row in range(len(runs)):
        for lane in range(LANES):
            runs[row, lane] = samples[np.uintp(min(lane * spacing + row, last))] * scale


@compiled
def _taper(frame: np.ndarray, plan: _Plan, rows: np.ndarray, work: np.ndarray) -> Lanes:
    """Lay out the pre-emphasised, windowed frame for the FFT. Return its energy before either."""
    window, preemphasis = plan.window, broadcast(plan.preemphasis)
    mean = energy = zero = broadcast(0)
    if plan.remove_dc:
        # Summing differences makes the mean of a constant frame exact, and its energy zero.
        first = load(frame, 0, 0)
        for i in range(len(window)):
            mean = mean + (load(frame, i, 0) - first)
        mean = first + mean * broadcast(1 / len(window))
    previous = load(frame, 0, 0) - mean
    for i in range(len(window)):
        sample = load(frame, i, 0) - mean
        energy = energy + sample * sample
        store(work, rows[i], 0, (sample - preemphasis * previous) * broadcast(window[i]))
        previous = sample
    for i in range(len(window), len(work)):
        store(work, rows[i], 0, zero)
    return energy


@compiled
def _filter(spectrum: np.ndarray, plan: _Plan, bands: np.ndarray) -> None:
    if plan.magnitude:
        for k in range(len(spectrum)):
            store(spectrum, k, 0, square_root(load(spectrum, k, 0)))
    filters, supports = plan.filters, plan.supports
    for band in range(len(filters)):
        total = broadcast(0)
        for k in range(supports[band, 0], supports[band, 1]):
            total = total + load(spectrum, k, 0) * broadcast(filters[band, k])
        store(bands, band, 0, total)
