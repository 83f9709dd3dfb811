"""The power spectra of sixteen real frames at once, one frame in each lane.

A library's FFT alone takes longer than the whole front end does with this one, which needs no
shuffles and lets the steps on either side of it work across frames too.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from voxage.base.compiled import compiled
from voxage.base.lanes import broadcast, load, store


class FftPlan(NamedTuple):
    rows: np.ndarray  # (N,): the row of the work matrix that each sample starts in
    cosines: np.ndarray  # (N / 2,): the real part of exp(−2πik / N)
    sines: np.ndarray  # (N / 2,): its imaginary part


@cache
def plan_fft(size: int) -> FftPlan:
    """Plan for N = `size` samples, a power of two, as N / 2 complex ones in bit-reversed order."""
    order = np.zeros(1, np.intp)
    while len(order) < size // 2:
        order = np.concatenate([2 * order, 2 * order + 1])
    turns = np.exp(-2j * np.pi * np.arange(size // 2) / size)
    rows = (2 * order[:, None] + np.arange(2)).ravel()
    return FftPlan(rows, turns.real.astype(np.float32), turns.imag.astype(np.float32))


@compiled
def power_spectrum(work: np.ndarray, plan: FftPlan, power: np.ndarray) -> None:
    """Fill `power`, (N / 2, LANES), from the samples in `work`, (N, LANES), overwriting them."""
    _, cosines, sines = plan
    size = len(work)
    # Radix-2 butterflies. A complex value takes two rows, so `span` counts rows.
    span = 2
    while span < size:
        stride = size // (2 * span)
        for offset in range(0, span, 2):
            cosine, sine = broadcast(cosines[offset * stride]), broadcast(sines[offset * stride])
            for group in range(stride):
                a = offset + 2 * span * group
                b = a + span
                a_real, a_imag = load(work, a, 0), load(work, a + 1, 0)
                b_real, b_imag = load(work, b, 0), load(work, b + 1, 0)
                real, imag = b_real * cosine - b_imag * sine, b_real * sine + b_imag * cosine
                store(work, a, 0, a_real + real)
                store(work, a + 1, 0, a_imag + imag)
                store(work, b, 0, a_real - real)
                store(work, b + 1, 0, a_imag - imag)
        span *= 2

    # Bins k and N/2 − k hold the spectra of the even and of the odd samples, mixed.
    for k in range(size // 2):
        mirror = (size - 2 * k) & (size - 1)
        a_real, a_imag = load(work, 2 * k, 0), load(work, 2 * k + 1, 0)
        b_real, b_imag = load(work, mirror, 0), load(work, mirror + 1, 0)
        odd_real, odd_imag = a_imag + b_imag, b_real - a_real
        cosine, sine = broadcast(cosines[k]), broadcast(sines[k])
        real = a_real + b_real + odd_real * cosine - odd_imag * sine
        imag = a_imag - b_imag + odd_real * sine + odd_imag * cosine
        store(power, k, 0, (real * real + imag * imag) * broadcast(0.25))
