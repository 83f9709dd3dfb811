"""Finding and reading a corpus release's own files, wherever a user has put them."""

import csv
import io
import os
import re
from collections.abc import Iterator
from pathlib import Path

from voxage.data.text import read_text


def walk_files(root: Path) -> Iterator[Path]:
    """Yield all files in a fixed order. Volumes are often linked in, so links are followed."""
    visited = set()
    for folder, subfolders, names in os.walk(root, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def files_named(files: list[Path], pattern: str) -> dict[str, Path]:
    """Match whole file names in any letter case, keyed by the pattern's first group."""
    matches = ((re.fullmatch(pattern, path.name.lower()), path) for path in reversed(files))
    return dict(sorted({match[1]: path for match, path in matches if match}.items()))


def csv_rows(path: Path, width: int) -> list[list[str]]:
    """Read the rows that are not blank, padded with empty cells to at least `width`."""
    rows = csv.reader(io.StringIO(read_text(path), newline=""), skipinitialspace=True)
    return [[cell.strip() for cell in row] + [""] * (width - len(row)) for row in rows if any(row)]
