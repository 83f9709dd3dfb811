"""Text files, in the encodings that editors and spreadsheets save."""

from pathlib import Path

from charset_normalizer import from_path

from voxage.errors import VoxageError

# Label files are too short for one legacy code page to be told from another.
ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_text(path: Path) -> str:
    match = from_path(path, cp_isolation=ENCODINGS, threshold=1, preemptive_behaviour=False).best()
    if match is None:
        raise VoxageError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return str(match)
