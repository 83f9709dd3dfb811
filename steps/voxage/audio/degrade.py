"""Applying a degradation to audio of any length, so that any part of it can be read again."""

import math
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cache
from tempfile import SpooledTemporaryFile

import numpy as np

from voxage.audio.codecs import through_codec
from voxage.audio.degradation import MAX_ECHO_SECONDS, Degradation, unchanged_file
from voxage.audio.errors import AudioError
from voxage.audio.noise import make_noise
from voxage.audio.recording import Recording
from voxage.audio.rooms import make_impulse_response
from voxage.audio.source import Source

# Audio is degraded in chunks that always start at the same places, so a part never depends on
# where the reading began. Each has a margin, in which filters and codecs settle.
CHUNK_SECONDS, MARGIN_SECONDS = 30, 0.2
MAX_NOISE_SECONDS = 60  # of a user's file; longer audio hears them again
TELEPHONE_HZ, TELEPHONE_FILTER_SECONDS = (300, 3400), 0.016
_BYTES_IN_MEMORY = 1 << 25


def degrade(samples: np.ndarray, rate: int, degradation: str) -> np.ndarray:
    """Degrade (n,) samples as a Source with this `degradation` would be. Returns (n,) float32."""
    with closing(DegradedAudio([samples], rate, degradation)) as audio:
        return np.concatenate([np.empty(0, np.float32), *audio.blocks()])


class DegradedAudio:
    """A degraded copy of mono audio, of the same length and in step with it.

    The clean audio is read once, for its level, and waits in a temporary file if it is long.
    """

    def __init__(self, clean: Iterable[np.ndarray], rate: int, degradation: str) -> None:
        self._rate = rate
        self._plan = plan = Degradation.parse(degradation)
        self._clean = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        self._last_chunk = -1, np.empty(0, np.float32)
        try:
            self._length, power = self._keep(clean)
            rng = np.random.default_rng(plan.seed)
            self._echo = _impulse_response(plan, rate, rng)
            self._noise = _noise(plan, self._length, power, rate, rng)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._clean.close()

    def blocks(self, start: int = 0, stop: int | None = None) -> Iterator[np.ndarray]:
        """Yield the samples from `start` up to `stop`, as float32 blocks of bounded size."""
        stop = self._length if stop is None else min(stop, self._length)
        size = CHUNK_SECONDS * self._rate
        for first in range(start // size * size, stop, size):
            if self._last_chunk[0] != first:
                self._last_chunk = first, self._chunk(first, min(first + size, self._length))
            yield self._last_chunk[1][max(start - first, 0) : stop - first].copy()

    def _keep(self, blocks: Iterable[np.ndarray]) -> tuple[int, float]:
        """Store the audio, and return its length and its variance."""
        count, total, squares = 0, 0.0, 0.0
        for block in blocks:
            block = np.ascontiguousarray(block, np.float32)
            self._clean.write(block.data)
            count += len(block)
            total += float(block.sum())
            squares += float(np.square(block).sum())
        return count, max(squares / count - (total / count) ** 2, 0) if count else 0

    def _chunk(self, start: int, stop: int) -> np.ndarray:
        rate, plan = self._rate, self._plan
        margin = round(MARGIN_SECONDS * rate)
        first = max(start - margin - (0 if self._echo is None else len(self._echo)), 0)
        samples = np.empty(min(stop + margin, self._length) - first, np.float32)
        self._clean.seek(first * samples.itemsize)
        self._clean.readinto(samples.data)
        if self._echo is not None:
            samples = _convolve(samples, self._echo)[: len(samples)]
        if self._noise is not None:
            samples += np.resize(np.roll(self._noise, -first), len(samples))
        if plan.band:
            taps = _telephone_filter(rate)
            samples = _convolve(samples, taps)[len(taps) // 2 :][: len(samples)]
        if plan.codec:
            samples = through_codec(samples, rate, plan.codec)
        return samples[start - first : stop - first]


def _impulse_response(plan: Degradation, rate: int, rng: np.random.Generator) -> np.ndarray | None:
    """A response of unit energy that starts with the direct sound, so that it delays nothing."""
    if plan.room_file:
        response = _users_sound(plan.room_file, rate)
        # In a large room, or far from the talker, a reflection can be the highest peak.
        magnitude = np.abs(response)
        onset = int(np.argmax(magnitude >= magnitude.max() / 2))
        response = response[onset : onset + round(MAX_ECHO_SECONDS * rate)]
    elif plan.room and plan.rt60:
        response = make_impulse_response(plan.room, plan.rt60, rate, rng)
    else:
        return None
    # np.linalg.norm would wake the threads of BLAS, which then spin for longer than the echo takes.
    return (response / np.sqrt(np.square(response).sum())).astype(np.float32)


def _noise(
    plan: Degradation, length: int, power: float, rate: int, rng: np.random.Generator
) -> np.ndarray | None:
    """A loop of noise, at the signal-to-noise ratio below `power`."""
    if plan.snr is None or not length:
        return None
    if plan.noise:
        noise = make_noise(plan.noise, length, rate, rng)
    else:
        noise = _users_sound(plan.noise_file or "", rate, rng.random(), length / rate)
    noise = noise[:length]
    spread = float(noise.std())
    return noise * (math.sqrt(power * 10 ** (-plan.snr / 10)) / spread if spread else 0)


def _users_sound(
    reference: str, rate: int, place: float | None = None, seconds: float = math.inf
) -> np.ndarray:
    """Some `seconds` of a file's first channel, from its start or a `place` between 0 and 1."""
    path = unchanged_file(reference)
    try:
        with Recording(path) as recording:
            seconds = min(seconds + MARGIN_SECONDS, MAX_NOISE_SECONDS, recording.seconds)
            start = (place or 0) * (recording.seconds - seconds)
            part = Source(path, channel=0, start=start, end=start + seconds)
            sound = np.concatenate(list(recording.blocks(part, rate, as_is=True)))
    except AudioError as error:
        raise AudioError(f"it is degraded with {path}: {error}") from None
    if place is None and not sound.any():
        raise AudioError(f"the impulse response {path} is silent; remove it")
    return sound


@cache
def _telephone_filter(rate: int) -> np.ndarray:
    """A band-pass filter of linear phase: the difference of two windowed sincs."""
    half = round(TELEPHONE_FILTER_SECONDS * rate / 2)
    steps = np.arange(-half, half + 1)
    low, high = (min(2 * hertz / rate, 1) for hertz in TELEPHONE_HZ)
    ideal = high * np.sinc(high * steps) - low * np.sinc(low * steps)
    return (ideal * np.kaiser(len(steps), 6)).astype(np.float32)


def _convolve(samples: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """The full convolution, by overlap and add. Importing SciPy's would take longer than this."""
    size = 1 << (2 * len(taps)).bit_length()
    step = size - len(taps)
    padded = np.zeros((-(-len(samples) // step) + 1, step), np.float32)
    padded.ravel()[: len(samples)] = samples
    pieces = np.fft.irfft(np.fft.rfft(padded[:-1], size) * np.fft.rfft(taps, size))
    padded[:-1] = pieces[:, :step]
    padded[1:, : len(taps)] += pieces[:, step:]
    return padded.ravel()[: len(samples) + len(taps) - 1]
