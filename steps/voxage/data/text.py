"""Text files, in the encodings that editors and spreadsheets save."""

from pathlib import Path

from voxage.base.errors import VoxageError

# For a file with no byte-order mark. Ids and paths are not prose, so a guess by language misreads.
ENCODINGS = ["utf-8", "cp1252"]


def read_text(path: Path) -> str:
    from bs4 import UnicodeDammit

    if not (data := path.read_bytes()):
        return ""
    decoded = UnicodeDammit(data, user_encodings=ENCODINGS)
    if decoded.contains_replacement_characters or not str(decoded.original_encoding).startswith(
        ("utf-", "cp1252")
    ):
        raise VoxageError(f"{path} is not text in a known encoding. Save it as UTF-8.")
    return decoded.unicode_markup or ""
