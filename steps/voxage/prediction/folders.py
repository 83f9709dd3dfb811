"""Finding the recordings below a folder, and accounting for everything else in it."""

import os
from collections import Counter, deque
from pathlib import Path

from voxage.audio.recording import AUDIO_SUFFIXES


class FolderScan:
    """Follows links, but enters no folder twice and none that lies above `root`.

    `files` are sorted and start with `root` as it was typed. `skipped` counts the rest by kind,
    and `unreadable` has the reason for each folder that could not be listed.
    """

    def __init__(self, root: str) -> None:
        self.files: list[str] = []
        self.skipped: Counter[str] = Counter()
        self.unreadable: dict[str, str] = {}
        self._waiting = deque([root])
        visited = set(Path(root).resolve().parents)
        while self._waiting:
            folder = self._waiting.popleft()
            if (real := Path(folder).resolve()) in visited:
                self.skipped["links back to a folder"] += 1
                continue
            visited.add(real)
            try:
                with os.scandir(folder) as entries:
                    for entry in sorted(entries, key=lambda entry: entry.name):
                        self._add(entry)
            except OSError as error:
                self.unreadable[folder] = f"the folder cannot be read: {error.strerror}"
        self.files.sort()

    def _add(self, entry: os.DirEntry[str]) -> None:
        path = Path(entry.path)
        is_broken_link = entry.is_symlink() and not os.path.exists(path)  # noqa: PTH110 (loops)
        is_audio = path.suffix.lower() in AUDIO_SUFFIXES
        if entry.name.startswith("."):  # such as the ._name.wav that macOS leaves behind
            self.skipped["hidden"] += 1
        elif is_broken_link and is_audio:  # it gets a row, which says that it is missing
            self.files.append(entry.path)
        elif is_broken_link:
            self.skipped["broken links"] += 1
        elif entry.is_dir():
            # Links come last, so that a folder which also has a link goes by its own name.
            (self._waiting.append if entry.is_symlink() else self._waiting.appendleft)(entry.path)
        elif not entry.is_file():
            self.skipped["pipes or devices"] += 1
        elif is_audio:
            self.files.append(entry.path)
        else:
            self.skipped[path.suffix.lower() or "no suffix"] += 1

    def skipped_text(self) -> str:
        """Such as "3 (.txt: 2, hidden: 1)"."""
        kinds = ", ".join(f"{kind}: {count}" for kind, count in self.skipped.most_common())
        return f"{self.skipped.total()} ({kinds})"
