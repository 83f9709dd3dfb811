"""The power spectra of sixteen real frames at once, one frame in each lane.

A library's FFT alone takes longer than the whole front end does with this one, which needs no
shuffles and lets the steps on either side of it work across frames too.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from voxage.base.compiled import compiled
from voxage.base.lanes import Lanes, broadcast, load, store

Complex = tuple[Lanes, Lanes]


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
    # Radix-2 butterflies, two rounds of them between loading and storing. A complex value takes
    # two rows, so `span` counts rows.
    span = 2
    while 2 * span < size:
        stride = size // (4 * span)
        for offset in range(0, span, 2):
            first = _turn(plan, 2 * offset * stride)
            second, third = _turn(plan, offset * stride), _turn(plan, (offset + span) * stride)
            for group in range(stride):
                row = offset + 4 * span * group
                a, b = _butterfly(_get(work, row), _get(work, row + span), first)
                c, d = _butterfly(_get(work, row + 2 * span), _get(work, row + 3 * span), first)
                _put(work, row, 2 * span, _butterfly(a, c, second))
                _put(work, row + span, 2 * span, _butterfly(b, d, third))
        span *= 4
    if span < size:
        for row in range(0, span, 2):
            pair = _butterfly(_get(work, row), _get(work, row + span), _turn(plan, row))
            _put(work, row, span, pair)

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


@compiled
def _turn(plan: FftPlan, k: int) -> Complex:
    return broadcast(plan.cosines[k]), broadcast(plan.sines[k])


@compiled
def _get(work: np.ndarray, row: int) -> Complex:
    return load(work, row, 0), load(work, row + 1, 0)


@compiled
def _butterfly(a: Complex, b: Complex, turn: Complex) -> tuple[Complex, Complex]:
    real, imag = b[0] * turn[0] - b[1] * turn[1], b[0] * turn[1] + b[1] * turn[0]
    return (a[0] + real, a[1] + imag), (a[0] - real, a[1] - imag)


@compiled
def _put(work: np.ndarray, row: int, span: int, pair: tuple[Complex, Complex]) -> None:
    store(work, row, 0, pair[0][0])
    store(work, row + 1, 0, pair[0][1])
    store(work, row + span, 0, pair[1][0])
    store(work, row + span + 1, 0, pair[1][1])
