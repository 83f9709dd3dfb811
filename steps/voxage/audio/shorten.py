"""Shorten, the lossless compression inside LDC's SPHERE files (Robinson 1994, CUED TR.156).

A stream is a header and then commands, all in Rice codes. Most commands hold one block of one
channel, as the errors of a predictor, and the channels take turns.

The compiled code reads untrusted bytes and checks no index by itself. So `_peek` is its only way
into the input, and every number from the stream is checked before it sizes or indexes anything.
"""

import os
from collections.abc import Iterator
from functools import cache
from typing import IO, Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils

from voxage.audio.errors import AudioError, truncated
from voxage.base.compiled import compiled
from voxage.base.lanes import intrinsic

MAGIC, VERSIONS = b"ajkg", (1, 2)
PCM_TYPES, MU_LAW_TYPE = (3, 5), 8
DIFF0, DIFF1, DIFF2, DIFF3, QUIT, BLOCK_SIZE, BIT_SHIFT, QLPC, ZERO, VERBATIM = range(10)
# The low bits in each kind of Rice code. Numba would compile its reader anew for each plain int.
COMMAND_BITS = LENGTH_BITS = SHIFT_BITS = ORDER_BITS = np.int64(2)
ENERGY_BITS, COEFFICIENT_BITS = np.int64(3), np.int64(5)
VERBATIM_COUNT_BITS, VERBATIM_BYTE_BITS = np.int64(5), np.int64(8)
COEFFICIENT_FRACTION_BITS = 5

# Far beyond what encoders write: blocks of 256, orders up to 32, and the mean of 4 blocks.
MAX_ROUND_SAMPLES = 1 << 16  # in one block of every channel
MAX_ORDER, MAX_MEANS, MAX_SHIFT, MAX_RICE_BITS, MAX_COEFFICIENT = 64, 64, 15, 31, 1 << 20
# Decoding pauses between rounds, when the output or the first half of the input is used up.
OUTPUT_SAMPLES, INPUT_BYTES = 1 << 20, 1 << 20

PAUSED, ENDED, DAMAGED = range(3)
_POSITION, _BLOCK_SIZE, _SHIFT = range(3)


class _State(NamedTuple):
    """What lasts from one block to the next."""

    counters: np.ndarray  # The position in bits, the size of a block, and the shift.
    history: np.ndarray  # (channels, MAX_ORDER): the latest samples, the oldest first.
    means: np.ndarray  # (channels, count): the latest blocks' means.
    version: int
    mu_law: np.ndarray  # (shifts, 256), or empty for PCM.


def decode_shorten(file: IO[bytes], start: int, frames: int, channels: int) -> Iterator[np.ndarray]:
    """Yield at most `frames` frames of the stream at byte `start`, as (n, channels) int16 blocks.

    A stream that is cut off yields what it has. A damaged one raises AudioError.
    """
    opening = os.pread(file.fileno(), len(MAGIC) + 1, start)
    if opening[:-1] != MAGIC:
        raise truncated()
    start += len(opening)
    words, bits = _load(file, start)
    state = _read_header(words, opening[-1], channels)
    while frames > 0:
        room = min(frames, OUTPUT_SAMPLES // channels) + MAX_ROUND_SAMPLES // channels
        output = np.empty((room, channels), np.int16)
        status, count = _decode(words, bits, state, output)
        position = int(state.counters[_POSITION])
        is_cut = position > bits and bits < 8 * INPUT_BYTES
        if status == DAMAGED and not is_cut:
            raise truncated()
        yield output[: min(count, frames)]
        if status != PAUSED:
            return
        frames -= count
        start, state.counters[_POSITION] = start + position // 8, position % 8
        words, bits = _load(file, start)


def _load(file: IO[bytes], start: int) -> tuple[np.ndarray, int]:
    """The next input as 32-bit words, and its length in bits. Ones after it end any Rice code."""
    content = os.pread(file.fileno(), INPUT_BYTES, start)
    padded = content + b"\xff" * (8 + -len(content) % 4)
    return np.frombuffer(padded, ">u4").astype(np.uint32), 8 * len(content)


def _read_header(words: np.ndarray, version: int, channels: int) -> _State:
    position, fields = 0, []
    for _ in range(6):
        field, position = _long(words, position)
        fields.append(field)
    kind, stated_channels, block_size, _, means, skipped = fields
    if min(fields) < 0 or stated_channels != channels or means > MAX_MEANS or skipped:
        raise truncated()
    if version not in VERSIONS or kind not in (*PCM_TYPES, MU_LAW_TYPE):
        raise AudioError(
            f"it has shorten version {version} and sample type {kind}, but only 16-bit PCM and "
            "mu-law in versions 1 and 2 are read; convert it with sph2pipe"
        )
    return _State(
        np.array([position, block_size, 0], np.int64),
        np.zeros((channels, MAX_ORDER), np.int64),
        np.zeros((channels, means), np.int64),
        version,
        _mu_law_table() if kind == MU_LAW_TYPE else np.zeros((0, 256), np.int16),
    )


@cache
def _mu_law_table() -> np.ndarray:
    """The 16-bit sample for each shift and each coded value from -128 up.

    A value is a rank among the mu-law codes, with -1 for minus zero. Under a shift, only the codes
    that multiples of 2 ** shift fall in are ranked.
    """
    segment, step = np.divmod(np.arange(128), 16)
    lower_edges = ((16 + step) << segment) - 16
    samples = ((132 + 8 * step) << segment) - 132  # G.711
    table = np.empty((MAX_SHIFT + 1, 256), np.int16)
    for shift, row in enumerate(table):
        multiples = np.arange(0, lower_edges[-1] + 1, 1 << shift)
        codes = np.unique(lower_edges.searchsorted(multiples, "right") - 1)
        row[128:] = samples[np.pad(codes, (0, 128 - len(codes)), constant_values=127)]
        row[:128] = -row[:127:-1]
    return table


@compiled
def _decode(words: np.ndarray, bits: int, state: _State, output: np.ndarray) -> tuple[int, int]:
    """Decode whole rounds of blocks into `output`. Return why it stopped, and how many frames."""
    channels = output.shape[1]
    position, size, shift = state.counters[0], state.counters[1], state.counters[2]
    samples = np.empty(MAX_ORDER + MAX_ROUND_SAMPLES, np.int64)
    status, frames, channel = DAMAGED, 0, 0
    while position <= bits and 0 < size <= MAX_ROUND_SAMPLES // channels and shift <= MAX_SHIFT:
        if channel == 0 and (frames + size > len(output) or position > 4 * INPUT_BYTES):
            status = PAUSED
            break
        command, position = _unsigned(words, position, COMMAND_BITS)
        if command == QUIT:
            status = ENDED
            break
        if command == BLOCK_SIZE and channel == 0:
            size, position = _long(words, position)
        elif command == BIT_SHIFT:
            shift, position = _unsigned(words, position, SHIFT_BITS)
        elif command == VERBATIM:
            count, position = _unsigned(words, position, VERBATIM_COUNT_BITS)
            while count > 0 and position <= bits:
                count, position = count - 1, _unsigned(words, position, VERBATIM_BYTE_BITS)[1]
        else:
            block = samples[: MAX_ORDER + size]
            history, means = state.history[channel], state.means[channel]
            for index in range(MAX_ORDER):
                block[index] = history[index]
            mean = _running_mean(means, shift, state.version)
            is_sound, position = _read_block(words, position, command, mean, state.version, block)
            if not is_sound or position > bits:
                break
            for index in range(MAX_ORDER):
                history[index] = block[size + index]
            _remember_mean(means, block[MAX_ORDER:], shift, state.version)
            if not _emit(block[MAX_ORDER:], shift, state.mu_law, output[frames:, channel]):
                break
            channel = (channel + 1) % channels
            frames += size if channel == 0 else 0
    state.counters[0], state.counters[1], state.counters[2] = position, size, shift
    return status, frames


@compiled
def _read_block(
    words: np.ndarray, position: int, command: int, mean: int, version: int, block: np.ndarray
) -> tuple[bool, int]:
    """Fill `block` after its MAX_ORDER samples of history. Return if it is sound, and the end."""
    if command == ZERO:
        for index in range(MAX_ORDER, len(block)):
            block[index] = 0
        return True, position
    energy, position = _unsigned(words, position, ENERGY_BITS)
    if energy >= MAX_RICE_BITS or (command > DIFF3 and command != QLPC):
        return False, position
    if command == QLPC:
        return _read_predicted(words, position, energy, mean, version, block)

    # The errors of a polynomial predictor are the samples' differences of that order.
    last, before, earliest = block[MAX_ORDER - 1], block[MAX_ORDER - 2], block[MAX_ORDER - 3]
    slope, bend = last - before, last - 2 * before + earliest
    new = block[MAX_ORDER:]
    position = _read_errors(words, position, energy, new)
    for index in range(len(new)):
        bend = new[index] + (bend if command == DIFF3 else 0)
        slope = bend + (slope if command >= DIFF2 else 0)
        last = slope + (last if command >= DIFF1 else mean)
        if not _fits(last):
            return False, position
        new[index] = last
    return True, position


@compiled
def _read_predicted(
    words: np.ndarray, position: int, energy: int, mean: int, version: int, block: np.ndarray
) -> tuple[bool, int]:
    """The same for linear prediction about the running mean, with coefficients in fixed point."""
    order, position = _unsigned(words, position, ORDER_BITS)
    if order > MAX_ORDER:
        return False, position
    coefficients = np.empty(order, np.int64)
    for lag in range(order):
        coefficients[lag], position = _signed(words, position, COEFFICIENT_BITS)
        if abs(coefficients[lag]) > MAX_COEFFICIENT:
            return False, position
    bias = 1 << COEFFICIENT_FRACTION_BITS if version > 1 and order > 0 else 0
    position = _read_errors(words, position, energy, block[MAX_ORDER:])
    for index in range(MAX_ORDER, len(block)):
        total = bias
        for lag in range(order):
            total += coefficients[lag] * (block[np.uintp(index - 1 - lag)] - mean)
        block[index] += mean + (total >> COEFFICIENT_FRACTION_BITS)
        if not _fits(block[index]):
            return False, position
    return True, position


@compiled
def _read_errors(words: np.ndarray, position: int, energy: int, errors: np.ndarray) -> int:
    """Fill `errors` as `_signed` would, and return the end, but take several codes to a peek."""
    low_bits = energy + 1
    # A fixed number that nearly always fits, since a loop of varying length is mispredicted.
    per_peek, index = 64 // (low_bits + 4), 0
    while index < len(errors):
        ahead = _peek(words, position) | _peek(words, position + 32) >> np.uint64(32)
        stop, used = min(index + per_peek, len(errors)), 0
        while index < stop:
            high = _leading_zeros(ahead)
            length = high + 1 + low_bits
            if used + length >= 64:
                break
            errors[np.uintp(index)] = _unfold(_value(ahead, high, low_bits))
            ahead, used, index = ahead << np.uint64(length), used + length, index + 1
        position += used
        if used == 0:
            errors[index], position = _signed(words, position, energy)
            index += 1
    return position


@compiled
def _emit(values: np.ndarray, shift: int, mu_law: np.ndarray, output: np.ndarray) -> bool:
    """Turn coded values into 16-bit samples. Return False if one is out of range."""
    if len(mu_law):
        samples = mu_law[shift]
        for index, value in enumerate(values):
            if not -128 <= value < 128:
                return False
            output[index] = samples[np.uintp(value + 128)]
    else:
        for index, value in enumerate(values):
            if not _fits(value << shift):
                return False
            output[index] = value << shift
    return True


@compiled
def _running_mean(means: np.ndarray, shift: int, version: int) -> int:
    if len(means) == 0:
        return 0
    return _mean(means, version) >> (shift if version > 1 else 0)


@compiled
def _remember_mean(means: np.ndarray, values: np.ndarray, shift: int, version: int) -> None:
    if len(means):
        for index in range(len(means) - 1):
            means[index] = means[index + 1]
        means[-1] = _mean(values, version) << (shift if version > 1 else 0)


@compiled
def _mean(values: np.ndarray, version: int) -> int:
    """The format divides towards zero, and from version 2 on adds a half first."""
    total = len(values) // 2 if version > 1 else 0
    for value in values:
        total += value
    return total // len(values) if total >= 0 else -(-total // len(values))


@compiled
def _fits(sample: int) -> bool:
    return -32768 <= sample <= 32767


@compiled
def _long(words: np.ndarray, position: int) -> tuple[int, int]:
    """A number that states its own count of low bits, or -1 if that is absurd."""
    low_bits, position = _unsigned(words, position, LENGTH_BITS)
    return _unsigned(words, position, low_bits) if low_bits <= MAX_RICE_BITS else (-1, position)


@compiled
def _signed(words: np.ndarray, position: int, low_bits: int) -> tuple[int, int]:
    """A Rice code with one more low bit, which inverts the others if it is set."""
    folded, position = _unsigned(words, position, low_bits + 1)
    return _unfold(folded), position


@compiled
def _unfold(folded: int) -> int:
    return (folded >> 1) ^ -(folded & 1)


@compiled
def _unsigned(words: np.ndarray, position: int, low_bits: int) -> tuple[int, int]:
    """A Rice code: its high part in zeros, a one, and at most 31 low bits. Also its end."""
    ahead = _peek(words, position)
    high = _leading_zeros(ahead)
    if high + 1 + low_bits <= 32:
        return _value(ahead, high, low_bits), position + high + 1 + low_bits
    high = 0
    while _leading_zeros(_peek(words, position + high)) >= 32:
        high += 32
    high += _leading_zeros(_peek(words, position + high))
    low = _value(_peek(words, position + high), 0, low_bits)
    return (high << low_bits) + low, position + high + 1 + low_bits


@compiled
def _value(ahead: np.uint64, high: int, low_bits: int) -> int:
    """The value of the Rice code at the top of `ahead`, which starts with `high` zeros."""
    marked: Any = np.int64(ahead >> np.uint64(63 - high - low_bits))
    return ((high - 1) << low_bits) + marked


@compiled
def _peek(words: np.ndarray, position: int) -> np.uint64:
    """At least 33 bits from `position` on, at the top of 64. Past the end, they are the padding."""
    index = min(np.uintp(position >> 5), np.uintp(len(words) - 2))
    pair = np.uint64(words[index]) << np.uint64(32) | np.uint64(words[index + np.uintp(1)])
    return pair << np.uint64(position & 31)


@intrinsic
def _leading_zeros(_: Any, bits: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.ctlz(values[0], cgutils.false_bit)

    return types.int64(types.uint64), emit
