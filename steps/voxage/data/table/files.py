"""Finding the recording that a cell names, although it was typed on another system."""

import os
import unicodedata
from collections import defaultdict
from functools import cache
from pathlib import Path

from voxage.audio.files import AUDIO_SUFFIXES

# Beside the table, or where Common Voice keeps them.
SUBFOLDERS = ("", "clips")


class FileFinder:
    """Forgives backslashes, letter case, the Unicode form of accents and a missing suffix."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._entries = cache(_entries_by_plain_name)

    def find(self, cell: str) -> str | None:
        if os.path.isfile(exact := self.as_typed(cell)):  # noqa: PTH113 (never raises)
            return exact
        for subfolder in SUBFOLDERS:
            path: Path | None = self.folder / subfolder
            for part in Path(cell.replace("\\", "/")).parts:
                path = path and self._child(path, part)
            if path and path.is_file():
                return str(path)
        return None

    def as_typed(self, cell: str) -> str:
        return str(self.folder / os.path.expanduser(cell))  # noqa: PTH111

    def _child(self, folder: Path, name: str) -> Path | None:
        if name in ("/", ".."):
            return folder / name
        matches = self._entries(folder).get(_plain(name), [])
        if name in matches:
            return folder / name
        return folder / matches[0] if len(matches) == 1 else None


def _entries_by_plain_name(folder: Path) -> dict[str, list[str]]:
    entries = defaultdict(list)
    for path in folder.iterdir() if folder.is_dir() else []:
        entries[_plain(path.name)].append(path.name)
        if path.suffix.lower() in AUDIO_SUFFIXES:
            entries[_plain(path.stem)].append(path.name)
    return entries


def _plain(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
