"""Opening audio by its content: with libsndfile where it is read in place, or else by decoding."""

import io
import math
import os
import re
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, NamedTuple

from soundfile import SoundFile, SoundFileError

from voxage.audio.errors import (
    TOLERATED_SHARE,
    AudioError,
    check_limits,
    lacks_much,
    truncated,
)
from voxage.audio.ffmpeg import decode_with_ffmpeg
from voxage.audio.ogg import whole_ogg
from voxage.audio.source import split_offset
from voxage.audio.temporary import command_output, copy_of, decoded, pcm_blocks, sound_file

# For finding recordings in a folder. Reading goes by a file's content.
AUDIO_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".aif", ".aiff", ".aifc", ".au", ".caf", ".flac"}
    | {".sph", ".nist", ".wv1", ".wv2", ".wv", ".mp3", ".mp2", ".ogg", ".oga", ".opus", ".spx"}
    | {".m4a", ".m4b", ".aac", ".ac3", ".amr", ".awb", ".3ga", ".wma", ".mka", ".weba"}
    | {".mp4", ".m4v", ".mov", ".3gp", ".3gpp", ".3g2", ".mkv", ".webm", ".ogv", ".avi", ".wmv"}
    | {".mpg", ".mpeg", ".mts", ".m2ts", ".flv"}
)

# MP3 is left to FFmpeg: libsndfile guesses its length and does not seek in it exactly.
_SNDFILE_MAGIC = re.compile(rb"RIF[FX]|RF64|riff|fLaC|OggS|FORM|\.snd|NIST")
_UNKNOWN_FRAMES = 2**63 - 1
# libsndfile reads a cut file without complaint, but its log tells.
_WRONG_SIZE = re.compile(
    r"^ *(?:RIF[FX]|riff|Riff size|FORM|data|SSND|Data Size) *: (\d+) \(should be (\d+)", re.M
)
_CHUNK_OR_TAG = re.compile(rb"\0?(ID3|TAG|APETAGEX|[ -~]{4}...\0)", re.S)
_SPHERE_FIELD = re.compile(rb"^(sample_count|sample_rate|channel_count) -i (\d{1,18})", re.M)


class _Sphere(NamedTuple):
    frames: int
    rate: int
    channels: int


def open_bytes(place: str | bytes | IO[bytes], is_command: bool, stack: ExitStack) -> IO[bytes]:
    """A real file that holds the recording and nothing else. `stack` closes what this opens."""
    if isinstance(place, bytes | bytearray | memoryview):
        place = io.BytesIO(place)
    if not isinstance(place, str):
        with suppress(AttributeError, io.UnsupportedOperation):  # A pipe is read from where it is.
            place.seek(0)
        return copy_of(place, stack)
    if is_command:
        return command_output(place, stack)
    path, offset = split_offset(place)
    # Without O_NONBLOCK, opening a named pipe would wait for ever.
    file = stack.enter_context(open(path, "rb", 0, opener=_open_at_once))  # noqa: SIM115
    return file if offset is None else _archive_entry(file, offset, stack)


def open_sound(file: IO[bytes], stack: ExitStack) -> SoundFile:
    """Open a recording for random access."""
    head = os.pread(file.fileno(), 1024, 0)
    if not head:
        raise AudioError("it is empty; record or copy it again")
    if head.startswith(b"ID3"):  # Taggers put one before a WAV too, where no decoder expects it.
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(head[6:10])))
        if os.pread(file.fileno(), 4, start) in (b"RIFF", b"FORM"):
            file.seek(start)
            return open_sound(copy_of(file, stack), stack)
    sphere = _sphere(head)
    if sphere and b"embedded-shorten" in head:
        sound = _decode_shorten(file, head, sphere, stack)
    elif _SNDFILE_MAGIC.match(head):
        sound = _open_with_sndfile(file, stack)
    else:
        sound = decode_with_ffmpeg(file, stack)
    if head.startswith(b"OggS"):
        sound = whole_ogg(file, sound, stack)
    check_limits(sound.frames, sound.samplerate, sound.channels)
    if sphere and lacks_much(sound.frames / sound.samplerate, sphere.frames / sound.samplerate):
        raise truncated()
    return sound


def stated_seconds(path: Path) -> float:
    """The length in a file's header, without decoding it. Infinite if that cannot be read."""
    try:
        with path.open("rb") as file:
            if sphere := _sphere(file.read(1024)):
                return sphere.frames / sphere.rate or math.inf
        with SoundFile(path) as sound:
            return sound.frames / sound.samplerate or math.inf
    except (OSError, ValueError, SoundFileError, ZeroDivisionError):
        return math.inf


def _open_at_once(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NONBLOCK)


def _archive_entry(archive: IO[bytes], offset: int, stack: ExitStack) -> IO[bytes]:
    """Kaldi stores a WAV as it is. ESPnet stores any format after the word AUDIO and its size."""
    head = os.pread(archive.fileno(), 16, offset).ljust(16)
    if head.startswith(b"RIFF"):
        start, size = 0, 8 + int.from_bytes(head[4:8], "little")
    elif head.startswith(b"AUDIO"):
        start, size = 6 + head[5], int.from_bytes(head[6 : 6 + head[5]], "little")
    else:
        raise AudioError(f"no audio starts at byte {offset} of the archive; correct wav.scp")
    archive.seek(offset + start)
    return copy_of(archive, stack, size)


def _sphere(head: bytes) -> _Sphere | None:
    if not head.startswith(b"NIST"):
        return None
    fields = {name: int(number) for name, number in _SPHERE_FIELD.findall(head)}
    return _Sphere(
        fields.get(b"sample_count", 0),
        fields.get(b"sample_rate", 0),
        fields.get(b"channel_count", 1),
    )


def _decode_shorten(file: IO[bytes], head: bytes, sphere: _Sphere, stack: ExitStack) -> SoundFile:
    from voxage.audio.shorten import decode_shorten

    check_limits(*sphere)
    header_bytes = int(head[8:15]) if head[8:15].strip().isdigit() else len(head)
    blocks = decode_shorten(file, header_bytes, sphere.frames, sphere.channels)
    return decoded(blocks, sphere.rate, sphere.channels, stack)


def _open_with_sndfile(file: IO[bytes], stack: ExitStack) -> SoundFile:
    """Open in place, or hand the file to FFmpeg if libsndfile would not read all of it."""
    try:
        sound = sound_file(file, stack)
    except SoundFileError:  # a familiar container, but perhaps a codec that only FFmpeg has
        return decode_with_ffmpeg(file, stack)
    container, frames = sound.format, sound.frames
    if _is_cut(sound):
        raise truncated()
    if frames in (0, _UNKNOWN_FRAMES) or sound.subtype.startswith("MPEG"):
        return decode_with_ffmpeg(file, stack)
    if not sound.seekable():  # as GSM and some kinds of ADPCM are not
        return decoded(pcm_blocks(sound), sound.samplerate, sound.channels, stack)
    if container in ("WAV", "WAVEX", "RF64") and _outlasts_its_header(sound, file):
        return decode_with_ffmpeg(file, stack, ignore_length="1")
    return sound


def _is_cut(sound: SoundFile) -> bool:
    log = sound.extra_info
    if "(should be" not in log or not (sizes := _WRONG_SIZE.findall(log)):
        return False
    claimed, held = map(int, sizes[-1])  # the samples' size, if the log gets that far
    # A program that writes to a pipe claims about as much as the field can hold.
    if any(abs(claimed - 2**bits) <= 1 << 16 for bits in (30, 31, 32, 63, 64)):
        return False
    seconds = sound.frames / sound.samplerate
    return lacks_much(seconds, seconds * claimed / max(held, 1))


def _outlasts_its_header(sound: SoundFile, file: IO[bytes]) -> bool:
    """Whether samples go on past their stated end, as when a recorder dies before it can close."""
    sound.seek(0, os.SEEK_END)
    end = file.tell()  # libsndfile's descriptor shares this position.
    sound.seek(0)
    surplus = os.fstat(file.fileno()).st_size - end
    if surplus <= TOLERATED_SHARE * end + 4096:
        return False
    rest = os.pread(file.fileno(), 1 << 20, end)
    return any(rest) and not _CHUNK_OR_TAG.match(rest)
