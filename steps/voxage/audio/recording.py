"""One channel of audio at the model's rate, from a file, a command, bytes or an array."""

import os
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, Self

import numpy as np
from numpy.typing import ArrayLike
from soundfile import SoundFileError

from voxage.audio.channels import voice_channel
from voxage.audio.errors import MAX_CHANNELS, AudioError, check_limits, lacks_much, truncated
from voxage.audio.ffmpeg import decode_with_ffmpeg
from voxage.audio.files import AUDIO_SUFFIXES, open_bytes, open_sound
from voxage.audio.offset import without_offset
from voxage.audio.source import Source

__all__ = ["AUDIO_SUFFIXES", "AudioError", "Recording", "conform", "read_audio"]

BLOCK_SAMPLES = 1 << 19
TELEPHONE_RATE = 8000
MAX_OVERSHOOT_SECONDS = 0.5  # as Kaldi allows a segment
MAX_PEAK = 100  # floats may pass full scale, but far beyond it they are on another scale
# NumPy scales integers faster than libsndfile does.
_INTEGER_TYPES = {"PCM_16": "int16", "PCM_32": "int32"}


class Recording:
    """A context manager that opens a file, or runs a command, once for all its segments.

    It also takes a file's bytes, or an open file. Every fault raises AudioError.
    `seconds` is the length of the whole recording.
    """

    def __init__(self, location: str | bytes | IO[bytes], is_command: bool = False) -> None:
        self.location = os.fspath(location) if isinstance(location, os.PathLike) else location
        self.is_command = is_command
        self._voice_channel: int | None = None

    def __enter__(self) -> Self:
        self._stack = ExitStack()
        try:
            with _explaining_failure():
                self._file = open_bytes(self.location, self.is_command, self._stack)
                self._sound = open_sound(self._file, self._stack)
        except BaseException:
            self._stack.close()
            raise
        self._position = 0
        self.seconds: float = self._sound.frames / self._sound.samplerate
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def blocks(self, source: Source, sample_rate: int, as_is: bool = False) -> Iterator[np.ndarray]:
        """Yield the source as (n,) float32 blocks of bounded size. Full scale is ±1.

        `as_is` is for sounds that are not speech: a lower rate is upsampled, and an offset is kept.
        """
        rate = self._sound.samplerate
        if not as_is:
            _check_rate(rate, sample_rate)
        channel = self._channel(source.channel)
        blocks = self._read(*self._span(source), channel)
        return _resampled(blocks if as_is else without_offset(blocks, rate), rate, sample_rate)

    def _channel(self, asked: int | None) -> int:
        sound = self._sound
        if asked is not None or sound.channels == 1:
            return _checked_channel(asked or 0, sound.channels)
        if self._voice_channel is None:
            self._voice_channel = voice_channel(self._read(0, sound.frames), sound.samplerate)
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

    def _read(self, start: int, stop: int, channel: int | None = None) -> Iterator[np.ndarray]:
        """Yield (n,) blocks of one channel, or else (n, channels) blocks."""
        step = BLOCK_SAMPLES // self._sound.channels
        while (count := min(step, stop - start, self._sound.frames - start)) > 0:
            if (block := self._read_block(start, count)) is None:
                self._salvage()
                continue
            start += count
            yield _as_float(block if channel is None else block[:, channel])

    def _read_block(self, start: int, count: int) -> np.ndarray | None:
        sound = self._sound
        kind = _INTEGER_TYPES.get(sound.subtype, "float32")
        block = np.empty((count, sound.channels), kind)
        position, self._position = self._position, -1
        try:
            if position != start:
                sound.seek(start)
            if sound.buffer_read_into(block, kind) < count:
                return None
        except SoundFileError:
            return None
        self._position = start + count
        return block.view(np.float32) if kind == "int32" and _holds_floats(block) else block

    def _salvage(self) -> None:
        """libsndfile stops at any damage. FFmpeg reads past it, and can tell how much is lost."""
        failed = self._sound
        if failed.format == "RAW":
            raise truncated()
        with _explaining_failure():
            sound = decode_with_ffmpeg(self._file, self._stack)
        same_form = (sound.samplerate, sound.channels) == (failed.samplerate, failed.channels)
        if not same_form or lacks_much(sound.frames / sound.samplerate, self.seconds):
            raise truncated()
        self._sound = sound


def read_audio(
    content: bytes | IO[bytes], sample_rate: int, channel: int | None = None
) -> np.ndarray:
    """Read a file's bytes, or an open file from its start, as (n,) float32 at `sample_rate`."""
    with Recording(content) as recording:
        return np.concatenate(list(recording.blocks(Source("", channel=channel), sample_rate)))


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
        channel = voice_channel([array], rate) if array.shape[1] > 1 else 0
    mono = array[:, _checked_channel(channel, array.shape[1])]
    return np.concatenate(list(_resampled(without_offset([mono], rate), rate, sample_rate)))


@contextmanager
def _explaining_failure() -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise AudioError("no such file; check its path") from None
    except (OSError, ValueError, SoundFileError) as error:
        cause = getattr(error, "strerror", None) or error
        raise AudioError(f"it cannot be read ({cause})") from None


def _holds_floats(block: np.ndarray) -> bool:
    """Whether "integers" are floats under the wrong tag.

    Read as a float, a negative integer is NaN or huge, unless it is beyond half of full scale.
    """
    floats = block.view(np.float32)
    return bool(-MAX_PEAK < floats.min() < 0 and floats.max() < MAX_PEAK)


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


def _resampled(blocks: Iterable[np.ndarray], rate: int, sample_rate: int) -> Iterator[np.ndarray]:
    if rate == sample_rate:
        yield from map(np.ascontiguousarray, blocks)
        return

    import soxr

    stream = soxr.ResampleStream(rate, sample_rate, 1)
    for block in blocks:
        yield stream.resample_chunk(np.ascontiguousarray(block))
    yield stream.resample_chunk(np.empty(0, np.float32), last=True)
