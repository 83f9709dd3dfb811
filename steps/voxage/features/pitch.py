"""Track the fundamental frequency by normalised cross-correlation and dynamic programming.

Each frame's correlation peaks are candidate periods, and the cheapest path through them and an
unvoiced state is the track, as in Talkin's RAPT (1995) and Boersma's tracker (1993).
"""

from typing import NamedTuple

import numpy as np
import soxr

from voxage.base.compiled import compiled
from voxage.base.lanes import LANES, Lanes, bits_above, broadcast, load, store, trailing_zeros

RATE = 8000
SHIFT = 80
FRAME_RATE = RATE // SHIFT
WINDOW_SHIFTS = 3
LOWEST_HZ, HIGHEST_HZ = 55, 620
SHORTEST_LAG, LONGEST_LAG = RATE // HIGHEST_HZ, RATE // LOWEST_HZ + 1
WINDOW = WINDOW_SHIFTS * SHIFT
LAGS = -(-(LONGEST_LAG + 2) // LANES) * LANES
LOW_PASS = np.hanning(9).astype(np.float32)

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
    loud = np.interp(0.98 * (frames - 1), np.arange(frames), np.sort(energy))  # a quick quantile
    audible = energy > loud * 10 ** (-SILENCE_DB / 10)
    lags, heights = _candidates(correlations, audible)
    path = np.arange(frames), _cheapest_path(lags, heights)
    lag = lags[path]
    return PitchTrack(np.divide(RATE, lag, out=np.zeros(frames), where=lag > 0), heights[path])


def _band_limit(samples: np.ndarray, sample_rate: int) -> np.ndarray:
    """Keep the low harmonics, whose correlation peaks are broad enough to interpolate, and pad."""
    signal = np.array(samples, np.float32)
    if sample_rate != RATE:
        signal = soxr.resample(signal, sample_rate, RATE)
    signal -= signal.mean()
    signal /= np.abs(signal).max() or 1
    # The window is compared with a later one, so it starts early by half of a typical period.
    before, after = np.zeros(SHIFT + SHIFT // 4, np.float32), np.zeros(WINDOW + LAGS, np.float32)
    return np.concatenate([before, np.convolve(signal, LOW_PASS, "same"), after])


@compiled
def _correlate(signal: np.ndarray, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each window's Pearson correlation with its copy at every lag, and its energy."""
    # Windows overlap, so products are summed once for each shift and then shared.
    products = _lagged_products(signal.reshape(1, -1), frames + WINDOW_SHIFTS - 1)
    totals, energies = _window_moments(signal)
    inverse_norms = np.float32(1) / np.sqrt(energies + np.float32(1e-6))
    correlations = np.empty((frames, LAGS), np.float32)
    for frame in range(frames):
        start = frame * SHIFT
        mean, inverse_norm = (
            broadcast(totals[0, start] / WINDOW),
            broadcast(inverse_norms[0, start]),
        )
        for lag in range(0, LAGS, LANES):
            product = load(products, frame, lag)
            for block in range(frame + 1, frame + WINDOW_SHIFTS):
                product = product + load(products, block, lag)
            # Taking out each window's mean keeps rumble from looking periodic at every lag.
            covariance = product - mean * load(totals, 0, start + lag)
            later_inverse_norm = load(inverse_norms, 0, start + lag)
            store(correlations, frame, lag, covariance * inverse_norm * later_inverse_norm)
    return correlations, energies[0, : frames * SHIFT : SHIFT].copy()


@compiled
def _lagged_products(signal: np.ndarray, blocks: int) -> np.ndarray:
    """Return (blocks, LAGS): Σ x[i] x[i + lag] over each shift of a (1, n) signal."""
    products, sums = np.empty((blocks, LAGS), np.float32), np.empty((4, LAGS), np.float32)
    for block in range(blocks):
        for phase in range(4):
            _sum_every_fourth(signal, block * SHIFT + phase, sums, phase)
        for lag in range(0, LAGS, LANES):
            half = load(sums, 0, lag) + load(sums, 1, lag)
            store(products, block, lag, half + (load(sums, 2, lag) + load(sums, 3, lag)))
    return products


@compiled
def _sum_every_fourth(signal: np.ndarray, first: int, sums: np.ndarray, row: int) -> None:
    """Fill a row of `sums` with the products of every fourth sample of a shift, from `first` on.

    Loads across cache lines are the cost. A shift is five vectors long, so each load serves five
    sums, whose lags are a vector apart: `a` is the nearest to being whole, and `e` has just begun.
    """
    a = b = c = d = e = broadcast(0)
    for lag in range(LANES - SHIFT, LAGS, LANES):
        for i in range(first, first + LANES, 4):
            later = load(signal, 0, i + SHIFT - LANES + lag)
            a = a + _sample(signal, i + 4 * LANES) * later
            b = b + _sample(signal, i + 3 * LANES) * later
            c = c + _sample(signal, i + 2 * LANES) * later
            d = d + _sample(signal, i + LANES) * later
            e = e + _sample(signal, i) * later
        if lag >= 0:
            store(sums, row, lag, a)
        a, b, c, d, e = b, c, d, e, broadcast(0)


@compiled
def _sample(signal: np.ndarray, index: int) -> Lanes:
    return broadcast(signal[0, np.uintp(index)])


@compiled
def _window_moments(signal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return two (1, n): the sum of the window at each sample, and its energy about its mean."""
    totals = np.empty((1, len(signal) - WINDOW), np.float32)
    energies = np.empty_like(totals)
    total = squares = 0.0
    for sample in signal[:WINDOW]:
        total, squares = total + sample, squares + np.float64(sample) * sample
    for start in range(totals.shape[1]):
        totals[0, start] = total
        energies[0, start] = max(squares - total * total * (1 / WINDOW), 0)
        leaving, entering = np.float64(signal[start]), np.float64(signal[np.uintp(start + WINDOW)])
        total += entering - leaving
        squares += entering * entering - leaving * leaving
    return totals, energies


@compiled
def _candidates(correlations: np.ndarray, audible: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the lags and heights of each frame's best peaks; column 0 and spare ones hold 0."""
    lags = np.zeros((len(correlations), 1 + CANDIDATES))
    heights = np.zeros_like(lags)
    merits, peaks = np.empty(CANDIDATES), np.empty(LAGS, np.intp)
    for frame in range(len(audible)):
        if not audible[frame]:
            continue
        merits[:] = 0
        for lag in peaks[: _find_peaks(correlations, frame, peaks)]:
            before, peak = correlations[frame, lag - 1], correlations[frame, lag]
            after = correlations[frame, lag + 1]
            offset = 0.5 * (after - before) / ((peak - before) + (peak - after))
            height = min(peak + 0.25 * (after - before) * offset, 1.0)
            merit, weakest = _merit(lag + offset, height), _argmin(merits)
            if merit > merits[weakest]:
                merits[weakest] = merit
                lags[frame, 1 + weakest], heights[frame, 1 + weakest] = lag + offset, height
    return lags, heights


@compiled
def _find_peaks(correlations: np.ndarray, frame: int, found: np.ndarray) -> int:
    """List the lags at which a frame's correlation has a fair peak, and return their number."""
    count = 0
    for start in range(SHORTEST_LAG, LONGEST_LAG + 1, LANES):
        values = load(correlations, frame, start)
        bits = bits_above(values, load(correlations, frame, start - 1))
        bits &= ~bits_above(load(correlations, frame, start + 1), values)
        bits &= ~bits_above(broadcast(VOICING_THRESHOLD / 2), values)
        while bits:
            found[count] = start + np.intp(trailing_zeros(bits))
            count += found[count] <= LONGEST_LAG
            bits &= bits - np.uint64(1)
    return count


@compiled
def _argmin(values: np.ndarray) -> int:
    """Numba's own would have every process that loads this code import SciPy."""
    least = 0
    for index in range(1, len(values)):
        if values[index] < values[least]:
            least = index
    return least


@compiled
def _merit(lag: float, height: float) -> float:
    return height + OCTAVE_COST * np.log2(LONGEST_LAG / lag) if lag else VOICING_THRESHOLD


@compiled
def _cheapest_path(lags: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Return each frame's column on the Viterbi path. A lag of 0 is the unvoiced state."""
    frames = len(lags)
    octaves, sources = np.zeros(lags.shape), np.zeros(lags.shape, np.int64)
    costs, states = np.full(lags.shape, np.inf), 0
    for frame in range(frames):
        earlier_states, states = states, 1
        while states <= CANDIDATES and lags[frame, states]:
            octaves[frame, states] = np.log2(lags[frame, states])
            states += 1
        for state in range(states):
            cheapest = np.inf if frame else 0.0
            for source in range(earlier_states):
                now, before = octaves[frame, state], octaves[frame - 1, source]
                changes = (now > 0) != (before > 0)
                step = VOICING_CHANGE_COST if changes else OCTAVE_JUMP_COST * abs(now - before)
                if costs[frame - 1, source] + step < cheapest:
                    cheapest, sources[frame, state] = costs[frame - 1, source] + step, source
            costs[frame, state] = cheapest - _merit(lags[frame, state], heights[frame, state])

    path = np.empty(frames, np.int64)
    path[-1] = _argmin(costs[-1])
    for frame in range(frames - 1, 0, -1):
        path[frame - 1] = sources[frame, path[frame]]
    return path
