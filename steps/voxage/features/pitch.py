"""Track the fundamental frequency by normalised cross-correlation and dynamic programming.

Each frame's correlation peaks are candidate periods, and the cheapest path through them and an
unvoiced state is the track, as in Talkin's RAPT (1995) and Boersma's tracker (1993).
"""

from typing import NamedTuple

import numpy as np
import soxr

from voxage.base.compiled import compiled

RATE = 8000
SHIFT = 80
FRAME_RATE = RATE // SHIFT
WINDOW_SHIFTS = 3
LOWEST_HZ, HIGHEST_HZ = 55, 620
SHORTEST_LAG, LONGEST_LAG = RATE // HIGHEST_HZ, RATE // LOWEST_HZ + 1

CANDIDATES = 6
VOICING_THRESHOLD = 0.5
OCTAVE_COST = 0.03  # Every multiple of a period is a peak too, so the shortest is favoured.
OCTAVE_JUMP_COST = 0.5
VOICING_CHANGE_COST = 0.2
SILENCE_DB = 30  # Frames this far below the loud ones are unvoiced, even if they hum.


class PitchTrack(NamedTuple):
    """One value for each whole 10 ms of audio; frame t is centred near (t + 0.5) × 10 ms."""

    frequency: np.ndarray  # In hertz; 0 where unvoiced.
    periodicity: np.ndarray  # The correlation at that period, at most 1; 0 where unvoiced.


def track_pitch(samples: np.ndarray, sample_rate: int) -> PitchTrack:
    """Track a mono waveform of any gain. Memory grows with its length: pass pieces of minutes."""
    frames = len(samples) * FRAME_RATE // sample_rate
    if frames == 0:
        return PitchTrack(np.zeros(0), np.zeros(0))
    correlations, energy = _correlate(_band_limit(samples, sample_rate), frames)
    audible = energy > np.quantile(energy, 0.98) * 10 ** (-SILENCE_DB / 10)
    lags, heights = _candidates(correlations, audible)
    path = np.arange(frames), _cheapest_path(lags, heights)
    lag = lags[path]
    return PitchTrack(np.divide(RATE, lag, out=np.zeros(frames), where=lag > 0), heights[path])


def _band_limit(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Keep the low harmonics, whose correlation peaks are broad enough to interpolate, and pad."""
    signal = soxr.resample(np.asarray(samples, np.float32), sample_rate, RATE)
    signal -= signal.mean()
    signal /= np.abs(signal).max() or 1
    low_pass = np.hanning(9).astype(np.float32)
    margin = WINDOW_SHIFTS * SHIFT + LONGEST_LAG + 2
    # The window is compared with a later one, so it starts early by half of a typical period.
    return np.pad(np.convolve(signal, low_pass, "same"), (SHIFT + SHIFT // 4, margin))


@compiled
def _correlate(signal: np.ndarray, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each window's Pearson correlation with its copy at every lag, and its energy."""
    lags, window = LONGEST_LAG + 2, WINDOW_SHIFTS * SHIFT
    # Windows overlap, so products are summed once for each shift and then shared.
    products = np.zeros((frames + WINDOW_SHIFTS - 1, lags), np.float32)
    for block in range(len(products)):
        row = products[block]
        for start in range(block * SHIFT, (block + 1) * SHIFT):
            later, sample = signal[start : start + lags], signal[start]
            for lag in range(lags):
                row[lag] += sample * later[lag]

    sums, squares = np.zeros(len(signal) + 1), np.zeros(len(signal) + 1)
    for index, sample in enumerate(signal):
        sums[index + 1] = sums[index] + sample
        squares[index + 1] = squares[index] + np.float64(sample) ** 2
    # Taking out each window's mean keeps rumble from looking periodic at every lag.
    totals = sums[window:] - sums[:-window]
    energies = np.maximum(squares[window:] - squares[:-window] - totals**2 / window, 0)
    inverse_norms = 1 / np.sqrt(energies + 1e-6)

    correlations = np.zeros((frames, lags), np.float32)
    for frame in range(frames):
        row, start = correlations[frame], frame * SHIFT
        for block in range(frame, frame + WINDOW_SHIFTS):
            for lag in range(lags):
                row[lag] += products[block, lag]
        later_totals, later_inverse_norms = totals[start:], inverse_norms[start:]
        mean, inverse_norm = totals[start] / window, inverse_norms[start]
        for lag in range(lags):
            covariance = row[lag] - mean * later_totals[lag]
            row[lag] = covariance * inverse_norm * later_inverse_norms[lag]
    return correlations, energies[: frames * SHIFT : SHIFT].copy()


@compiled
def _candidates(correlations: np.ndarray, audible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the lags and heights of each frame's best peaks; column 0 and spare ones hold 0."""
    lags = np.zeros((len(correlations), 1 + CANDIDATES))
    heights = np.zeros_like(lags)
    for frame in np.flatnonzero(audible):
        row, merits = correlations[frame], np.zeros(CANDIDATES)
        for lag in range(SHORTEST_LAG, LONGEST_LAG + 1):
            before, peak, after = row[lag - 1], row[lag], row[lag + 1]
            if peak < VOICING_THRESHOLD / 2 or peak <= before or peak < after:
                continue
            offset = 0.5 * (after - before) / ((peak - before) + (peak - after))
            height = min(peak + 0.25 * (after - before) * offset, 1.0)
            merit, weakest = _merit(lag + offset, height), merits.argmin()
            if merit > merits[weakest]:
                merits[weakest] = merit
                lags[frame, 1 + weakest], heights[frame, 1 + weakest] = lag + offset, height
    return lags, heights


@compiled
def _merit(lag: float, height: float) -> float:
    return height + OCTAVE_COST * np.log2(LONGEST_LAG / lag) if lag else VOICING_THRESHOLD


@compiled
def _cheapest_path(lags: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Return each frame's column on the Viterbi path. A lag of 0 is the unvoiced state."""
    frames, states = lags.shape
    octaves = np.log2(np.maximum(lags, 1))
    costs, sources = np.zeros((frames, states)), np.zeros((frames, states), np.int64)
    for frame in range(frames):
        for state in range(states):
            cheapest = np.inf if frame else 0.0
            for source in range(states if frame else 0):
                now, before = octaves[frame, state], octaves[frame - 1, source]
                changes = (now > 0) != (before > 0)
                step = VOICING_CHANGE_COST if changes else OCTAVE_JUMP_COST * abs(now - before)
                if costs[frame - 1, source] + step < cheapest:
                    cheapest, sources[frame, state] = costs[frame - 1, source] + step, source
            costs[frame, state] = cheapest - _merit(lags[frame, state], heights[frame, state])

    path = np.empty(frames, np.int64)
    path[-1] = costs[-1].argmin()
    for frame in range(frames - 1, 0, -1):
        path[frame - 1] = sources[frame, path[frame]]
    return path
