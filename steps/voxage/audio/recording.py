"""One channel of audio at the model's rate, from a file, a command or an array."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from soundfile import SoundFileError

from voxage.audio.errors import MAX_CHANNELS, AudioError, check_limits, truncated
from voxage.audio.files import AUDIO_SUFFIXES, open_audio
from voxage.audio.source import Source

__all__ = ["AUDIO_SUFFIXES", "AudioError", "Recording", "conform"]

BLOCK_SAMPLES = 1 << 19
TELEPHONE_RATE = 8000
MAX_OVERSHOOT_SECONDS = 0.5  # as Kaldi allows a segment
MAX_PEAK = 100  # floats may pass full scale, but far beyond it they are on another scale

# The rule for stereo: see _voice_channel.
LOUDNESS_SECONDS = 0.05
MIN_AGREEMENT = 0.9
SILENT_DECIBELS = 30


class Recording:
    """A context manager that opens a file, or runs a command, once for all its segments.

    Every fault raises AudioError. `seconds` is the length of the whole recording.
    """

    def __init__(self, location: str, is_command: bool = False) -> None:
        self.location = str(location)
        self.is_command = is_command
        self._voice_channel: int | None = None

    def __enter__(self) -> Self:
        self._stack = ExitStack()
        try:
            self._sound = open_audio(self.location, self.is_command, self._stack)
        except BaseException:
            self._stack.close()
            raise
        self._position = 0
        self.seconds: float = self._sound.frames / self._sound.samplerate
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def blocks(
        self, source: Source, sample_rate: int, upsample: bool = False
    ) -> Iterator[np.ndarray]:
        """Yield the source as (n,) float32 blocks of bounded size. Full scale is ±1.

        Audio at a lower rate lacks part of the band, and is refused unless `upsample` is set.
        """
        rate = self._sound.samplerate
        if not upsample:
            _check_rate(rate, sample_rate)
        channel = self._channel(source.channel)
        blocks = (block[:, channel] for block in self._read(*self._span(source)))
        return _resampled(blocks, rate, sample_rate)

    def _channel(self, asked: int | None) -> int:
        sound = self._sound
        if asked is not None or sound.channels == 1:
            return _checked_channel(asked or 0, sound.channels)
        if self._voice_channel is None:
            self._voice_channel = _voice_channel(self._read(0, sound.frames), sound.samplerate)
        return self._voice_channel

    def _span(self, source: Source) -> tuple[int, int]:
        end = self.seconds if source.end is None else source.end
        if source.start >= self.seconds or end > self.seconds + MAX_OVERSHOOT_SECONDS:
            raise AudioError(
                f"the segment from {source.start:g} to {end:g} s runs past the end of the audio, "
                f"at {self.seconds:g} s; correct its times"
            )
        rate = self._sound.samplerate
        return round(source.start * rate), min(round(end * rate), self._sound.frames)

    def _read(self, start: int, stop: int) -> Iterator[np.ndarray]:
        """Yield (n, channels) blocks."""
        sound = self._sound
        step = BLOCK_SAMPLES // sound.channels
        subtype = sound.subtype
        for first in range(start, stop, step):
            count = min(step, stop - first)
            # NumPy scales 16-bit samples faster than libsndfile does.
            block = np.empty((count, sound.channels), "int16" if subtype == "PCM_16" else "float32")
            try:
                position, self._position = self._position, -1
                if position != first:
                    sound.seek(first)
                if sound.buffer_read_into(block, block.dtype.name) < count:
                    raise truncated()
            except SoundFileError:
                raise truncated() from None
            self._position = first + count
            yield _as_float(block)


def conform(
    samples: ArrayLike, rate: int, sample_rate: int, channel: int | None = None
) -> np.ndarray:
    """Apply the rules for files to an array: (n,), (n, channels) or (channels, n) in, (m,) out."""
    array = np.asarray(samples)
    if array.ndim not in (1, 2) or array.dtype.kind not in "fiu":
        raise AudioError("expected an array of numbers with one axis, or two with channels")
    if array.ndim == 1:
        array = array[:, None]
    elif len(array) <= MAX_CHANNELS < array.shape[1]:
        array = array.T
    check_limits(len(array) if array.size else 0, rate, array.shape[1])
    _check_rate(rate, sample_rate)
    array = _as_float(array)
    if channel is None:
        channel = _voice_channel([array], rate) if array.shape[1] > 1 else 0
    mono = array[:, _checked_channel(channel, array.shape[1])]
    return np.concatenate(list(_resampled([mono], rate, sample_rate)))


def _as_float(samples: np.ndarray) -> np.ndarray:
    if samples.dtype in (np.int16, np.int32):
        scaled = samples.astype(np.float32)
        scaled *= 2.0 ** (1 - 8 * samples.itemsize)
        return scaled
    if samples.dtype == np.uint8:
        return samples.astype(np.float32) / 128 - 1
    peak = max(float(samples.max()), -float(samples.min()))
    if not np.isfinite(peak):
        raise AudioError("it holds NaN or infinite samples; export it again")
    if peak > MAX_PEAK:
        raise AudioError(f"its samples reach {peak:.3g}; scale them to lie between -1 and 1")
    return samples.astype(np.float32, copy=False)


def _check_rate(rate: int, sample_rate: int) -> None:
    if rate < sample_rate:
        suitable = TELEPHONE_RATE if TELEPHONE_RATE <= rate < 16000 else rate
        raise AudioError(
            f"at {rate} Hz it lacks the band of a {sample_rate} Hz model; "
            f"use a model trained with --set features.sample_rate={suitable}"
        )


def _checked_channel(channel: int, channels: int) -> int:
    if not 0 <= channel < channels:
        raise AudioError(f"it has no channel {channel}: it has {channels}, counted from 0")
    return channel


def _voice_channel(blocks: Iterable[np.ndarray], rate: int) -> int:
    """Return the loudest channel, provided that no other one carries a different voice.

    Microphones on one speaker get loud and soft together, whatever their delay or polarity, while
    the sides of a call take turns. So every channel's loudness contour must point the same way as
    the loudest one's (by cosine), unless it is near silent. Channels are never mixed.
    """
    products = np.zeros((1, 1))
    for block in blocks:
        width = min(len(block), max(1, round(LOUDNESS_SECONDS * rate)))
        by_channel = np.ascontiguousarray(block[: len(block) // width * width].T)
        loudness = by_channel.reshape(len(by_channel), -1, width).std(axis=2).astype(float)
        products = products + loudness @ loudness.T
    energy = products.diagonal()
    loudest = int(energy.argmax())
    is_silent = energy <= energy[loudest] * 10 ** (-SILENT_DECIBELS / 10)
    agrees = products[loudest] >= MIN_AGREEMENT * np.sqrt(energy * energy[loudest])
    if not np.all(is_silent | agrees):
        raise AudioError(
            "its channels carry different speech, as the sides of a call do; "
            "name the speaker's channel (A or B in a table's 'channel' column, or with --channel)"
        )
    return loudest


def _resampled(blocks: Iterable[np.ndarray], rate: int, sample_rate: int) -> Iterator[np.ndarray]:
    if rate == sample_rate:
        yield from map(np.ascontiguousarray, blocks)
        return

    import soxr

    stream = soxr.ResampleStream(rate, sample_rate, 1)
    for block in blocks:
        yield stream.resample_chunk(np.ascontiguousarray(block))
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)
