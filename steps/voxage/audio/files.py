"""Opening audio by its content. What libsndfile cannot read is decoded to a temporary file."""

import errno
import math
import os
import re
import subprocess
import tempfile
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import IO

from soundfile import SoundFile, SoundFileError

from voxage.audio.errors import AudioError, check_limits, truncated

# For finding recordings in a folder. Reading goes by a file's content.
AUDIO_SUFFIXES = frozenset(
    {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".m4a", ".aac", ".sph", ".aif", ".aiff"}
    | {".au", ".caf", ".amr", ".wma", ".webm", ".mp4"}
)

MAX_COMMAND_BYTES = 4 << 30
MAX_SHORTEN_SAMPLES = 1 << 26  # decoded in memory; 70 minutes of a two-sided call

# MP3 is left to FFmpeg: libsndfile guesses its length and does not seek in it exactly.
_SNDFILE_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"OggS", b"FORM", b".snd", b"NIST")
# No playlists, which would make FFmpeg open other files and URLs.
_FFMPEG_FORMATS = "mp3,mov,aac,matroska,ogg,wav,flac,asf,amr,caf"
_UNKNOWN_FRAMES = 2**63 - 1
# libsndfile reads a cut file without complaint, but its log tells.
_SHORT_FILE = re.compile(r"^ *(?:RIF[FX]|riff|Riff size) : (\d+) \(should be (\d+)", re.MULTILINE)
_SHORT_DATA = re.compile(r"^ *(?:data|SSND|Data Size) *: (\d+) \(should be (\d+)", re.MULTILINE)
_CUT_OGG = re.compile(r"lacks an end-of-stream|without an End-Of-Stream|Junk after the last page")
_SPHERE_FIELD = re.compile(
    rb"^(sample_count|sample_rate|channel_count) -i (\d{1,30})", re.MULTILINE
)


def open_audio(location: str, is_command: bool, stack: ExitStack) -> SoundFile:
    """Open a file or a command's output for random access. `stack` closes what this opens."""
    try:
        if is_command:
            file = _command_output(location, stack)
        else:
            # Without O_NONBLOCK, opening a named pipe would wait for ever.
            file = stack.enter_context(open(location, "rb", 0, opener=_open_at_once))  # noqa: SIM115
        sound = _open_by_content(file, stack)
    except FileNotFoundError:
        raise AudioError("no such file; check its path") from None
    except (OSError, ValueError) as error:
        raise AudioError(f"it cannot be read ({getattr(error, 'strerror', error)})") from None
    check_limits(sound.frames, sound.samplerate, sound.channels)
    return sound


def stated_seconds(path: Path) -> float:
    """The length in a file's header, without decoding it. Infinite if that cannot be read."""
    try:
        with path.open("rb") as file:
            if sphere := _sphere_fields(file.read(1024)):
                return sphere[b"sample_count"] / sphere[b"sample_rate"]
        with SoundFile(path) as sound:
            return sound.frames / sound.samplerate or math.inf
    except (OSError, SoundFileError, KeyError, ZeroDivisionError):
        return math.inf


def _sphere_fields(head: bytes) -> dict[bytes, int]:
    fields = _SPHERE_FIELD.findall(head) if head.startswith(b"NIST") else []
    return {name: int(number) for name, number in fields}


def _open_at_once(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)


def _open_by_content(file: IO[bytes], stack: ExitStack) -> SoundFile:
    head = os.pread(file.fileno(), 1024, 0)
    if not head:
        raise AudioError("it is empty; record or copy it again")
    sphere = _sphere_fields(head)
    claimed_frames = sphere.get(b"sample_count", 0)
    if sphere and b"embedded-shorten" in head:
        samples = claimed_frames * sphere.get(b"channel_count", 1)
        return _open_by_content(_decode_shorten(file, samples, stack), stack)
    if not head.startswith(_SNDFILE_MAGIC):
        return _decode_with_ffmpeg(file, stack)
    try:
        sound = stack.enter_context(_sound_file(file))
    except SoundFileError:  # a familiar container, but perhaps a codec that only FFmpeg has
        return _decode_with_ffmpeg(file, stack)
    if sound.frames < claimed_frames or _is_cut(sound.extra_info):
        raise truncated()
    if sound.frames in (0, _UNKNOWN_FRAMES) and not sphere:  # written to a pipe, with no length
        return _decode_with_ffmpeg(file, stack)
    return sound


def _sound_file(file: IO[bytes], **raw_format: object) -> SoundFile:
    # libsndfile closes the descriptor when it fails, whatever it is told, so it gets its own.
    file.seek(0)
    return SoundFile(os.dup(file.fileno()), **raw_format)


def _is_cut(log: str) -> bool:
    if "(should be" not in log:
        return "Ogg" in log and bool(_CUT_OGG.search(log))
    if data := _SHORT_DATA.search(log):
        return int(data[1]) > int(data[2]) + 1 and not _means_unknown_length(int(data[1]))
    # The log may end before the data's size, or lack it. Then the file's size has to do, although
    # some programs get that a little wrong.
    whole = _SHORT_FILE.search(log)
    return whole is not None and 0x7FFF0000 > int(whole[1]) > int(whole[2]) + 1024


def _means_unknown_length(size: int) -> bool:
    """Whether a size is one that FFmpeg, arecord, GStreamer or SoX puts in a streamed header."""
    return size in (0xFFFFFFFF, 0x7FFFFFFF, 0x80000000, 0x7FFF0000) or 0 <= 0x7FFFF000 - size < 256


def _temporary_file(stack: ExitStack) -> IO[bytes]:
    return stack.enter_context(tempfile.TemporaryFile())


def _command_output(command: str, stack: ExitStack) -> IO[bytes]:
    output, errors = _temporary_file(stack), _temporary_file(stack)
    # The shell enforces the limit, in blocks of 1024 bytes, so a runaway cannot fill the disk.
    line = f"ulimit -f {MAX_COMMAND_BYTES // 1024} 2>/dev/null; ({command}\n) | cat"
    status = subprocess.call(
        ["bash", "-c", f'{line}; exit "$((PIPESTATUS[0] | PIPESTATUS[1]))"'],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=errors,
    )
    if os.fstat(output.fileno()).st_size >= MAX_COMMAND_BYTES:
        raise AudioError(f"its command wrote over {MAX_COMMAND_BYTES >> 30} GB; correct wav.scp")
    if status:
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - 300))
        said = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise AudioError(f"its command failed ({said or f'status {status}'}); correct wav.scp")
    return output


def _decode_shorten(file: IO[bytes], samples: int, stack: ExitStack) -> IO[bytes]:
    import desphere

    if samples > MAX_SHORTEN_SAMPLES:
        raise AudioError(
            f"it claims {samples} samples, and the limit for shorten is {MAX_SHORTEN_SAMPLES}; "
            "convert it to WAV"
        )
    file.seek(0)
    wav = _temporary_file(stack)
    try:
        wav.write(desphere.transcode_bytes(file.read()))
    except desphere.DesphereError as error:
        raise AudioError(f"truncated or damaged SPHERE ({error}); copy it again") from None
    wav.flush()
    return wav


def _decode_with_ffmpeg(file: IO[bytes], stack: ExitStack) -> SoundFile:
    import av

    unreadable = AudioError("not audio in a known format, or truncated; copy or export it again")
    raw = _temporary_file(stack)
    file.seek(0)
    try:
        # A nameless file, so that FFmpeg too goes by the content.
        with (
            open(file.fileno(), "rb", closefd=False) as nameless,
            av.open(
                nameless,
                "r",
                container_options={"format_whitelist": _FFMPEG_FORMATS},
                metadata_errors="ignore",
            ) as container,
        ):
            if not container.streams.audio:
                raise unreadable
            stream = container.streams.audio[0]
            to_pcm = av.AudioResampler("s16")
            frames = rate = channels = 0
            for packet in container.demux(stream):
                try:
                    decoded = packet.decode()
                except av.InvalidDataError:  # such as a tag between frames; a real loss shows below
                    continue
                for frame in chain.from_iterable(map(to_pcm.resample, decoded)):
                    frames, rate = frames + frame.samples, frame.sample_rate
                    channels = frame.layout.nb_channels
                    check_limits(frames, rate, channels)
                    raw.write(frame.to_ndarray().tobytes())
            claimed = float((stream.duration or 0) * (stream.time_base or 0))
            is_exact = container.format.name not in ("aac", "mp3", "wav") or _has_mp3_length(file)
    except (av.FFmpegError, OSError, ValueError) as error:
        # A damaged header makes FFmpeg seek to nowhere. A full disk is another matter.
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise unreadable from None
    if not frames:
        raise AudioError("it holds no samples; record or copy it again")
    if is_exact and frames / rate < claimed - 0.25:  # codecs trim a little padding
        raise truncated()
    raw.flush()
    pcm_format = {"format": "RAW", "subtype": "PCM_16", "samplerate": rate, "channels": channels}
    return stack.enter_context(_sound_file(raw, **pcm_format))


def _has_mp3_length(file: IO[bytes]) -> bool:
    """Whether an MP3 states its length in its first frame. Otherwise FFmpeg only estimates it."""
    tag = os.pread(file.fileno(), 10, 0)
    tag_size = sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    first_frame = os.pread(file.fileno(), 64, 10 + tag_size if tag.startswith(b"ID3") else 0)
    return any(mark in first_frame for mark in (b"Xing", b"Info", b"VBRI"))
