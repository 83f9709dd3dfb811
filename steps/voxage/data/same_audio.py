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

from voxage.base.fingerprint import file_digest

LOSSLESS_SUFFIXES = (".wav", ".flac", ".sph", ".aif", ".aiff", ".au", ".caf", ".w64", ".rf64")
PROBE_LENGTH = 2048  # samples or bytes
BLOCK_SAMPLES = 1 << 18


class _File(NamedTuple):
    path: str
    size: int
    modified: int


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
def _length(file: _File) -> tuple[int, int] | int:
    """Samples and their rate, or bytes for a file that is compared as bytes."""
    from soundfile import SoundFile

    if file.path.lower().endswith(LOSSLESS_SUFFIXES):
        with suppress(RuntimeError), SoundFile(os.fsencode(file.path)) as sound:
            return sound.frames, sound.samplerate
    return file.size


@cache
def _probe(file: _File) -> bytes:
    from soundfile import SoundFile

    if isinstance(_length(file), int):
        with Path(file.path).open("rb", buffering=0) as raw:
            return hashlib.blake2b(os.pread(raw.fileno(), PROBE_LENGTH, file.size // 2)).digest()
    with SoundFile(os.fsencode(file.path)) as sound:
        sound.seek(sound.frames // 2)
        samples = sound.read(PROBE_LENGTH, "float32", always_2d=True)
    return hashlib.blake2b(samples.max(axis=1).tobytes()).digest()


@cache
def _digest(file: _File) -> str | None:
    """None for digital silence, which is nobody's voice."""
    from soundfile import SoundFile

    if isinstance(_length(file), int):
        return file_digest(Path(file.path))
    digest, has_sound = hashlib.blake2b(), False
    with SoundFile(os.fsencode(file.path)) as sound:
        for block in sound.blocks(BLOCK_SAMPLES, dtype="float32", always_2d=True):
            # The same for a mono file and for its copy on two channels.
            digest.update(block.max(axis=1).tobytes() + block.min(axis=1).tobytes())
            has_sound = has_sound or bool(block.any())
    return digest.hexdigest() if has_sound else None
