"""A file that a task is to write."""

from pathlib import Path
from typing import Any, NamedTuple

from voxage.base.hdf5 import stored_fingerprint


class Output(NamedTuple):
    """`fingerprint` digests all that the file is made from. `settings` are recorded in it."""

    path: Path
    fingerprint: str
    settings: dict[str, Any]

    @property
    def is_fresh(self) -> bool:
        return stored_fingerprint(self.path) == self.fingerprint
