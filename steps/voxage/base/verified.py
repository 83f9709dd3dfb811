"""The steps of one run tell each other which files they have verified.

Otherwise each would read all the features again, and Fisher's take 70 GB.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from voxage.base.atomic import PARTIAL_SUFFIX

VERIFIED_VARIABLE = "VOXAGE_VERIFIED"


@contextmanager
def sharing_verified(parent: Path) -> Iterator[None]:
    """Keep the notes in `parent`, for this process and those that it starts in the block."""
    with tempfile.TemporaryDirectory(PARTIAL_SUFFIX, ".verified.", parent, True) as folder:
        os.environ[VERIFIED_VARIABLE] = str(Path(folder).absolute())
        try:
            yield
        finally:
            del os.environ[VERIFIED_VARIABLE]


def was_verified(identity: str) -> bool:
    folder = os.environ.get(VERIFIED_VARIABLE)
    return bool(folder and Path(folder, identity).exists())


def note_verified(identity: str) -> None:
    """`identity` has to change whenever the file does."""
    if folder := os.environ.get(VERIFIED_VARIABLE):
        with suppress(OSError):  # a full disk only costs a second reading
            Path(folder, identity).touch()
