"""What decoders do not tell of an Ogg file: whether it is cut, and the streams that it joins."""

import mmap
import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import pairwise
from typing import IO

import numpy as np
from soundfile import SoundFile

from voxage.audio.errors import lacks_much, truncated
from voxage.audio.ffmpeg import decode_with_ffmpeg
from voxage.audio.temporary import copy_of, decoded, pcm_blocks

_PAGE, _FIRST_PAGE, _LAST_PAGE_FLAG, _HEADER_BYTES = b"OggS\0", b"OggS\0\2", 4, 27


def whole_ogg(file: IO[bytes], first: SoundFile, stack: ExitStack) -> SoundFile:
    """All of a file's audio, given its `first` stream."""
    with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as pages:
        if _is_cut(pages, first.frames / first.samplerate):
            raise truncated()
        # Tracks that play at once, such as a video's, put their first pages in a row.
        starts = [
            found.start()
            for found in re.finditer(_FIRST_PAGE, pages)
            if pages.rfind(_PAGE, 0, found.start()) != pages.rfind(_FIRST_PAGE, 0, found.start())
        ]
        bounds = [0, *starts, len(pages)]
    if not starts:
        return first
    form = first.samplerate, first.channels
    return decoded(_joined(file, bounds, form), *form, stack)


def _is_cut(pages: mmap.mmap, seconds: float) -> bool:
    """Ogg states no length, so only a page in part shows a cut. The last one may matter little."""
    start = max(pages.rfind(_PAGE), 0)
    table = start + _HEADER_BYTES
    header = pages[start:table].ljust(_HEADER_BYTES, b"\0")
    end = table + header[-1] + sum(pages[table : table + header[-1]])
    if end <= len(pages):
        return False
    return not header[5] & _LAST_PAGE_FLAG or lacks_much(seconds, seconds * end / max(start, 1))


def _joined(file: IO[bytes], bounds: list[int], form: tuple[int, int]) -> Iterator[np.ndarray]:
    for start, end in pairwise(bounds):
        with ExitStack() as stack:
            file.seek(start)
            yield from pcm_blocks(
                decode_with_ffmpeg(copy_of(file, stack, end - start), stack, form)
            )
