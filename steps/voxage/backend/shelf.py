"""Pieces of training that one job does and another uses."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxage.base.records import read_artifact, stored, write_artifact


@stored("piece_of_training")
@dataclass(frozen=True)
class _Piece:
    items: list[Any]


@dataclass(frozen=True)
class Shelf:
    """A scratch folder that jobs share, or None where one job does everything."""

    folder: Path | None = None

    def __truediv__(self, name: str) -> "Shelf":
        return Shelf(self.folder and self.folder / name)

    def fetch(self, name: str, work: Callable[[], list[Any]]) -> list[Any]:
        """What `work` gave some job before, or else what it gives now."""
        if self.folder is None:
            return work()
        path = self.folder / f"{name}.h5"
        if path.exists():
            return read_artifact(path, _Piece).items
        items = work()
        write_artifact(_Piece(items), path, "", {})
        return items


NO_SHELF = Shelf()
