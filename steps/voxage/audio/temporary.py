"""Temporary files, for audio that cannot be read at random where it is."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np
from soundfile import SoundFile

from voxage.audio.errors import AudioError, check_limits

MAX_STREAM_BYTES = 4 << 30
_PIECE_BYTES = 1 << 20


def sound_file(file: IO[bytes], stack: ExitStack, **raw_format: object) -> SoundFile:
    # libsndfile closes the descriptor when it fails, whatever it is told, so it gets its own.
    file.seek(0)
    return stack.enter_context(SoundFile(os.dup(file.fileno()), **raw_format))


def decoded(blocks: Iterable[np.ndarray], rate: int, channels: int, stack: ExitStack) -> SoundFile:
    """Keep (n, channels) int16 blocks as a sound."""
    raw, frames = _temporary_file(stack), 0
    for block in blocks:
        frames += len(block)
        check_limits(frames or 1, rate, channels)
        raw.write(block.data)
    check_limits(frames, rate, channels)
    raw.flush()
    pcm_format = {"format": "RAW", "subtype": "PCM_16", "samplerate": rate, "channels": channels}
    return sound_file(raw, stack, **pcm_format)


def pcm_blocks(sound: SoundFile) -> Iterator[np.ndarray]:
    return sound.blocks(_PIECE_BYTES // 16, frames=sound.frames, dtype="int16", always_2d=True)


def copy_of(stream: IO[bytes], stack: ExitStack, size: int = MAX_STREAM_BYTES) -> IO[bytes]:
    """The next `size` bytes of a stream, or as many as it has."""
    copy, size = _temporary_file(stack), min(size, MAX_STREAM_BYTES)
    while piece := stream.read(min(size - copy.tell(), _PIECE_BYTES)):
        if isinstance(piece, str):
            raise AudioError("it is open as text; open it with mode 'rb'")
        copy.write(piece)
    if copy.tell() >= MAX_STREAM_BYTES:
        raise AudioError(f"it holds over {MAX_STREAM_BYTES >> 30} GB; give it as a file of its own")
    copy.flush()
    return copy


def command_output(command: str, stack: ExitStack) -> IO[bytes]:
    output, errors = _temporary_file(stack), _temporary_file(stack)
    # The shell enforces the limit, in blocks of 1024 bytes, so a runaway cannot fill the disk.
    line = f"ulimit -f {MAX_STREAM_BYTES // 1024} 2>/dev/null; ({command}\n) | cat"
    status = subprocess.call(
        ["bash", "-c", f'{line}; exit "$((PIPESTATUS[0] | PIPESTATUS[1]))"'],
        stdin=subprocess.DEVNULL,
        stdout=output,
        stderr=errors,
    )
    if os.fstat(output.fileno()).st_size >= MAX_STREAM_BYTES:
        raise AudioError(f"its command wrote over {MAX_STREAM_BYTES >> 30} GB; correct wav.scp")
    if status:
        errors.seek(max(0, errors.seek(0, os.SEEK_END) - 300))
        said = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
        raise AudioError(f"its command failed ({said or f'status {status}'}); correct wav.scp")
    return output


def _temporary_file(stack: ExitStack) -> IO[bytes]:
    return stack.enter_context(tempfile.TemporaryFile())
