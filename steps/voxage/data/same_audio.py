"""Telling which files hold the same recording, with little reading.

Files are compared by their length, then by a moment from their middle, and only then whole.
Lossless formats are compared by their samples, so a copy may have other tags or another format.
"""

import hashlib
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

LOSSLESS_MAGIC = (b"RIFF", b"RIFX", b"RF64", b"riff", b"fLaC", b"FORM", b".snd", b"NIST", b"caff")
# In samples or bytes.
PROBE_LENGTH = 2048
BLOCK_LENGTH = 1 << 18


class _File(NamedTuple):
    path: str
    size: int
    modified: int


class _Layout(NamedTuple):
    """Where a file's audio lies: in samples or, if it has no `rate`, in bytes."""

    start: int
    length: int
    rate: int | None


def first_copies(paths: Iterable[str]) -> dict[str, str]:
    """Map each readable file's path to the first of the paths that lead to the same audio."""
    by_inode: dict[Hashable, _File] = {}
    files = {}
    for path in sorted(set(paths)):
        with suppress(OSError, ValueError):
            status = os.stat(path)  # noqa: PTH116 (a Path costs more than the call)
            if stat.S_ISREG(status.st_mode):
                inode = (status.st_dev, status.st_ino) if status.st_ino else path
                file = _File(path, status.st_size, status.st_mtime_ns)
                files[path] = by_inode.setdefault(inode, file)
    groups = [list(by_inode.values())]
    for describe in (_length, _probe, _digest):
        groups = [alike for group in groups for alike in _alike(group, describe)]
    first = {file: group[0] for group in groups for file in group}
    return {path: first.get(file, file).path for path, file in files.items()}


def _alike(files: list[_File], describe: Callable[[_File], Hashable]) -> Iterator[list[_File]]:
    groups = defaultdict(list)
    for file in files:
        with suppress(OSError, RuntimeError):  # libsndfile's errors are RuntimeErrors
            groups[describe(file)].append(file)
    return (group for key, group in groups.items() if key and len(group) > 1)


@cache
def _layout(file: _File) -> _Layout:
    from soundfile import SoundFile

    with Path(file.path).open("rb", buffering=0) as raw:
        head = raw.read(10)
        if head.startswith(LOSSLESS_MAGIC):
            with suppress(RuntimeError), SoundFile(os.fsencode(file.path)) as sound:
                return _Layout(0, sound.frames, sound.samplerate)
        # An MP3's tags lie before its audio, with their size in 7-bit digits, or after it.
        has_head = head.startswith(b"ID3") and len(head) == 10
        start = (
            10 + sum(digit << 7 * (3 - n) for n, digit in enumerate(head[6:])) if has_head else 0
        )
        has_tail = os.pread(raw.fileno(), 3, max(0, file.size - 128)) == b"TAG"
        return _Layout(start, file.size - start - 128 * has_tail, None)


def _length(file: _File) -> Hashable:
    _, length, rate = _layout(file)
    return (length, rate) if length > 0 else None


@cache
def _probe(file: _File) -> bytes:
    middle = _layout(file).length // 2
    return hashlib.blake2b(b"".join(_content(file, middle, middle + PROBE_LENGTH))).digest()


@cache
def _digest(file: _File) -> bytes | None:
    """None for digital silence, which is nobody's voice."""
    digest, has_sound = hashlib.blake2b(), False
    for block in _content(file, 0, _layout(file).length):
        digest.update(block)
        has_sound = has_sound or block.count(0) < len(block)
    return digest.digest() if has_sound else None


def _content(file: _File, first: int, stop: int) -> Iterator[bytes]:
    from soundfile import SoundFile

    start, length, rate = _layout(file)
    stop = min(stop, length)
    if rate is None:
        with Path(file.path).open("rb", buffering=0) as raw:
            for place in range(first, stop, BLOCK_LENGTH):
                yield os.pread(raw.fileno(), min(BLOCK_LENGTH, stop - place), start + place)
        return
    with SoundFile(os.fsencode(file.path)) as sound:
        sound.seek(first)
        for place in range(first, stop, BLOCK_LENGTH):
            block = sound.read(min(BLOCK_LENGTH, stop - place), "float32", always_2d=True)
            # The same for a mono file and for its copy on two channels.
            yield block.max(axis=1).tobytes() + block.min(axis=1).tobytes()
