"""Finding the recording that a cell names, although it was typed on another system."""

import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path

from voxage.audio.files import AUDIO_SUFFIXES

# Beside the table, or where Common Voice keeps them.
SUBFOLDERS = ("", "clips")
_ABSOLUTE = re.compile(r"/|~/|[a-z]:/|file:", re.IGNORECASE)


class FileFinder:
    """Forgives backslashes, letter case, the Unicode form of accents and a missing suffix.

    An absolute path that leads nowhere is from another computer. It is looked for below `folder`
    by its last parts, provided that no other path among `cells` ends in the same ones. `moved`
    gathers the cells that were found in that way.
    """

    def __init__(self, folder: Path, cells: Iterable[str]) -> None:
        self.folder = folder
        self.moved: set[str] = set()
        self._cells = cells
        self._entries = cache(_entries_by_plain_name)

    def find(self, cell: str) -> str | None:
        if os.path.isfile(exact := self.as_typed(cell)):  # noqa: PTH113 (never raises)
            return exact
        if found := self._follow(_parts(cell)):
            return found
        for tail in _tails(cell):
            if self._tail_uses[_plain("/".join(tail))] == 1 and (found := self._follow(tail)):
                self.moved.add(cell)
                return found
        return None

    def as_typed(self, cell: str) -> str:
        return str(self.folder / os.path.expanduser(cell))  # noqa: PTH111

    @cached_property
    def _tail_uses(self) -> Counter[str]:
        paths = {_plain("/".join(_parts(cell))): cell for cell in self._cells}
        return Counter(_plain("/".join(tail)) for cell in paths.values() for tail in _tails(cell))

    def _follow(self, parts: Sequence[str]) -> str | None:
        for subfolder in SUBFOLDERS:
            path: Path | None = self.folder / subfolder
            for part in parts:
                path = path and self._child(path, part)
            if path and path.is_file():
                return str(path)
        return None

    def _child(self, folder: Path, name: str) -> Path | None:
        if name in ("/", ".."):
            return folder / name
        matches = self._entries(folder).get(_plain(name), [])
        if name in matches:
            return folder / name
        return folder / matches[0] if len(matches) == 1 else None


def _with_slashes(cell: str) -> str:
    """Windows's "Copy as path" adds quotes."""
    return cell.strip('"').replace("\\", "/")


def _parts(cell: str) -> tuple[str, ...]:
    return Path(_with_slashes(cell)).parts


def _tails(cell: str) -> list[tuple[str, ...]]:
    """The ends of an absolute path, longest first."""
    parts = _parts(cell) if _ABSOLUTE.match(_with_slashes(cell)) else ()
    return [parts[first:] for first in range(1, len(parts))]


def _entries_by_plain_name(folder: Path) -> dict[str, list[str]]:
    entries = defaultdict(list)
    with suppress(OSError):  # no folder, or another user's
        for path in folder.iterdir():
            entries[_plain(path.name)].append(path.name)
            if path.suffix.lower() in AUDIO_SUFFIXES:
                entries[_plain(path.stem)].append(path.name)
    return entries


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
