"""Text files, in the encodings that editors and spreadsheets save."""

import math
from pathlib import Path

from charset_normalizer import from_path

from voxage.base.errors import VoxageError

# Best first. Ids and paths are not prose, so the library's ranking by language would misread them.
ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]


def read_text(path: Path) -> str:
    readings = from_path(path, steps=1, threshold=math.inf, cp_isolation=ENCODINGS)
    if not readings:
        raise VoxageError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding)))
