"""Decoding with FFmpeg, for all that libsndfile cannot read in place."""

from __future__ import annotations

import errno
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain, groupby
from typing import IO, TYPE_CHECKING

import numpy as np
from soundfile import SoundFile

from voxage.audio.errors import AudioError, check_limits, lacks_much, truncated
from voxage.audio.temporary import decoded

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer

# No playlists, which would make FFmpeg open other files and URLs.
_FORMATS = (
    "mp3,mov,aac,ac3,eac3,matroska,ogg,wav,w64,aiff,au,flac,wv,asf,amr,caf,avi,flv,mpeg,mpegts"
)
# These state no length, and FFmpeg guesses one from the file's size. libsndfile has judged a WAV.
_NO_LENGTH = ("aac", "ac3", "eac3", "amr", "wav")
# An MP3 may count its frames, in one that comes before the audio.
_MP3_COUNT, _MP3_FRAME_BYTES = re.compile(rb"(?:Xing....|Info....|VBRI.{10})(....)", re.S), 1500
_LONGEST_PACKET_SECONDS = 1
_GATHERED_SAMPLES = 1 << 16


def decode_with_ffmpeg(
    file: IO[bytes], stack: ExitStack, form: tuple[int, int] | None = None, **options: str
) -> SoundFile:
    """Decode the first audio track into a temporary file.

    `form` is the rate and the channels, by default the first frame's. `options` go to the demuxer.
    """
    import av

    file.seek(0)
    try:
        # A nameless file, so that FFmpeg too goes by the content.
        with (
            open(file.fileno(), "rb", closefd=False) as nameless,
            av.open(
                nameless,
                "r",
                container_options={"format_whitelist": _FORMATS, **options},
                metadata_errors="ignore",
            ) as container,
        ):
            streams = [stream for stream in container.streams.audio if stream.codec_context]
            if not streams:
                raise AudioError("it has no audio track in a known coding; export it again")
            track = _Track(container, streams[0])
            sound = track.decode(stack, form)
            if lacks_much(track.held_seconds, track.claimed_seconds(file)):
                raise truncated()
            return sound
    except (av.FFmpegError, OSError, ValueError) as error:
        # A damaged header makes FFmpeg seek to nowhere. A full disk is another matter.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise AudioError(
            "not audio in a known format, or truncated; copy or export it again"
        ) from None


class _Track:
    """An audio track. Once it is decoded, `held_seconds` is how much of it was there."""

    def __init__(self, container: InputContainer, stream: AudioStream) -> None:
        self._container, self._stream = container, stream
        self._latest_time = self._lost_seconds = self.held_seconds = 0.0
        self._first_byte = -1

    def decode(self, stack: ExitStack, form: tuple[int, int] | None) -> SoundFile:
        frames = self._frames()
        if (first := next(frames, None)) is None:
            raise AudioError("it holds no samples; record or copy it again")
        rate, channels = form or (first.sample_rate, first.layout.nb_channels)
        check_limits(1, rate, channels)
        start, self._first_rate = self._latest_time, first.sample_rate
        sound = decoded(_as_pcm(chain([first], frames), rate, channels), rate, channels, stack)
        # Timestamps reach further than samples do where a call's recorder left the pauses out.
        reached = self._latest_time - start
        self.held_seconds = max(sound.frames / rate, reached) - self._lost_seconds
        return sound

    def claimed_seconds(self, file: IO[bytes]) -> float:
        container, stream = self._container, self._stream
        if container.format.name == "mp3":
            start = max(self._first_byte - _MP3_FRAME_BYTES, 0)
            count = _MP3_COUNT.search(os.pread(file.fileno(), self._first_byte - start, start))
            frame_samples = 1152 if self._first_rate >= 32000 else 576
            claimed = int.from_bytes(count[1]) * frame_samples / self._first_rate if count else 0
        elif container.format.name in _NO_LENGTH:
            claimed = 0
        elif container.format.name == "caf":  # Its duration is only that of what is there.
            claimed = stream.frames / self._first_rate
        elif stream.duration and stream.time_base:
            claimed = float(stream.duration * stream.time_base)
        else:  # The container's length may be that of a longer video.
            claimed = (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0
        return max(claimed, self.held_seconds + self._lost_seconds)

    def _frames(self) -> Iterator[AudioFrame]:
        """Yield the decoded frames, with silence for packets between them that do not decode."""
        import av

        # FFmpeg has no decoder for the comfort noise that AMR sends in a pause.
        has_comfort_noise = self._stream.codec_context.name.startswith("amr")
        gap = 0.0
        for packet in self._container.demux(self._stream):
            if self._first_byte < 0:
                self._first_byte = max(packet.pos or 0, 0)
            try:
                frames = packet.decode()
            except av.FFmpegError:
                seconds = float((packet.duration or 0) * (packet.time_base or 0))
                gap += min(seconds, _LONGEST_PACKET_SECONDS)
                continue
            for frame in frames:
                self._lost_seconds += 0 if has_comfort_noise else gap
                while gap > 0:
                    yield _silence_like(frame, min(gap, _LONGEST_PACKET_SECONDS))
                    gap = max(gap - _LONGEST_PACKET_SECONDS, 0)
                self._latest_time = frame.time or self._latest_time
                yield frame


def _as_pcm(frames: Iterator[AudioFrame], rate: int, channels: int) -> Iterator[np.ndarray]:
    """Yield (n, channels) int16. The frames' own form may change, where files were joined."""
    import av

    def form(frame: AudioFrame) -> tuple[int, str, int]:
        return frame.sample_rate, frame.format.name, frame.layout.nb_channels

    for (*_, own_channels), alike in groupby(frames, form):
        layout = None if own_channels == channels else f"{channels}c"
        to_pcm = av.AudioResampler("s16", layout, rate)
        for frame in chain.from_iterable(map(to_pcm.resample, chain(_gathered(alike), [None]))):
            yield frame.to_ndarray().reshape(-1, channels)


def _gathered(frames: Iterator[AudioFrame]) -> Iterator[AudioFrame]:
    """Join frames into long ones. Converting a frame of 24 ms costs more than decoding it."""
    import av

    queue = av.AudioFifo()
    for frame in frames:
        frame.pts = None  # The queue would refuse a gap.
        queue.write(frame)
        if queue.samples >= _GATHERED_SAMPLES and (long := queue.read()):
            yield long
    if rest := queue.read():
        yield rest


def _silence_like(frame: AudioFrame, seconds: float) -> AudioFrame:
    import av

    samples = max(round(seconds * frame.sample_rate), 1)
    silence = av.AudioFrame(frame.format.name, frame.layout.name, samples)
    silence.sample_rate, silence.time_base = frame.sample_rate, frame.time_base
    for plane in silence.planes:
        plane.update(bytes(plane.buffer_size))
    return silence
