"""A shorten encoder (Robinson 1994), and SPHERE files that hold its streams."""

import io
from collections import deque

import numpy as np
import soundfile

DIFF0, DIFF1, DIFF2, DIFF3, QUIT, BLOCK_SIZE, BIT_SHIFT, QLPC, ZERO, VERBATIM = range(10)
PCM, MU_LAW = 5, 8


class Bits:
    """Collects Rice codes, and packs them all at once."""

    def __init__(self):
        self.numbers, self.widths = [], []

    def unsigned(self, numbers, low_bits):
        self.numbers.append(np.atleast_1d(numbers))
        self.widths.append(low_bits)

    def signed(self, numbers, low_bits):
        numbers = np.asarray(numbers, np.int64)
        self.unsigned(2 * numbers ^ (numbers >> 63), low_bits + 1)

    def long(self, number):
        self.unsigned(number.bit_length(), 2)
        self.unsigned(number, number.bit_length())

    def packed(self):
        numbers = np.concatenate(self.numbers)
        widths = np.repeat(np.uint8(self.widths), list(map(len, self.numbers)))
        ends = np.cumsum((numbers >> widths) + 1 + widths)
        bits = np.zeros(ends[-1] + -ends[-1] % 32, np.uint8)
        bits[ends - 1 - widths] = 1
        for place in range(widths.max()):
            bits[ends[(widths > place) & (numbers >> place & 1 == 1)] - 1 - place] = 1
        return np.packbits(bits).tobytes()


def encode(values, kind=PCM, *, block=256, means=4, version=2, shifts=(0,), lpc=None, wav=b""):
    """Code (n, channels) values, each block with its best polynomial or else with `lpc`.

    The values are what the stream holds, before the `shifts`, which the blocks take in turn.
    `wav` is a header to keep verbatim, as in a file of its own.
    """
    bits, is_new = Bits(), version > 1
    for field in (kind, values.shape[1], block, len(lpc or ()), means, 0):
        bits.long(field)
    if wav:
        bits.unsigned(VERBATIM, 2)
        bits.unsigned(len(wav), 5)
        bits.unsigned(list(wav), 8)

    def mean_of(total, count):
        return int((total + is_new * (count // 2)) / count) if count else 0

    reach, shift = max(3, len(lpc or ())), 0
    channels = np.pad(values.astype(np.int64).T, ((0, 0), (reach, 0)))
    recent = [deque([0] * means, means) for _ in channels]
    for number, first in enumerate(range(0, len(values), block)):
        if (size := min(block, len(values) - first)) < block:
            bits.unsigned(BLOCK_SIZE, 2)
            bits.long(size)
        if shift != (shift := shifts[number % len(shifts)]):
            bits.unsigned(BIT_SHIFT, 2)
            bits.unsigned(shift, 2)
        for channel, past in zip(channels, recent, strict=True):
            samples = channel[first : first + reach + size]
            mean = mean_of(sum(past), means) >> is_new * shift
            past.append(mean_of(int(samples[reach:].sum()), size) << is_new * shift)
            _code_block(bits, samples, size, mean, lpc, is_new)
    bits.unsigned(QUIT, 2)
    return b"ajkg" + bytes([version]) + bits.packed()


def _code_block(bits, samples, size, mean, lpc, is_new):
    if not samples[-size:].any():
        bits.unsigned(ZERO, 2)
        return
    choices = {DIFF0: samples[-size:] - mean}
    if lpc:
        sums = np.convolve(samples[:-1] - mean, lpc, "valid")[-size:]
        choices = {QLPC: choices[DIFF0] - ((sums + 32 * is_new) >> 5)}
    else:
        for command in (DIFF1, DIFF2, DIFF3):
            samples = samples[1:] - samples[:-1]
            choices[command] = samples[-size:]
    total, command = min((int(np.abs(errors).sum()), each) for each, errors in choices.items())
    energy = int(0.69 * total / size).bit_length()
    bits.unsigned(command, 2)
    bits.unsigned(energy, 3)
    if lpc:
        bits.unsigned(len(lpc), 2)
        bits.signed(lpc, 5)
    bits.signed(choices[command], energy)


def mu_law_ranks(samples):
    """The values that shorten codes for int16 samples in mu-law: -128 to 127, by amplitude."""
    raw = io.BytesIO()
    soundfile.write(raw, samples, 8000, "ULAW", format="RAW")
    codes = np.frombuffer(raw.getvalue(), np.uint8).astype(np.int16).reshape(samples.shape)
    return np.where(codes >= 128, 255 - codes, codes - 128)


def sphere(stream, frames, channels, kind=PCM, rate=8000):
    coding, width, order = ("ulaw", 1, "1") if kind == MU_LAW else ("pcm", 2, "01")
    coding += ",embedded-shorten-v2.00"
    header = (
        f"NIST_1A\n   1024\nsample_count -i {frames}\nsample_n_bytes -i {width}\n"
        f"channel_count -i {channels}\nsample_byte_format -s{len(order)} {order}\n"
        f"sample_rate -i {rate}\nsample_coding -s{len(coding)} {coding}\nend_head\n"
    )
    return header.ljust(1024).encode() + stream


def fisher_sphere(samples):
    """A file in Fisher's coding, mu-law under shorten, of (n, channels) int16 samples at 8 kHz."""
    return sphere(encode(mu_law_ranks(samples), MU_LAW), *samples.shape, MU_LAW)
