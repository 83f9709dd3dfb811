"""A file that a step is to write, and whether it is already there."""

from pathlib import Path
from typing import Any, NamedTuple

from voxage.base.dry_run import StaleError, before_work
from voxage.base.errors import VoxageError
from voxage.base.hdf5 import open_artifact, read_settings


class Output(NamedTuple):
    """`fingerprint` digests all that the file is made from. `settings` are recorded in it."""

    path: Path
    fingerprint: str
    settings: dict[str, Any]

    def is_pending(self) -> bool:
        try:
            self.require("the step that makes it")
        except StaleError as error:
            before_work(error.cause)
            return True
        return False

    def require(self, step: str) -> None:
        if existing(self.path, step).fingerprint != self.fingerprint:
            raise StaleError(f"{self.path} is out of date: what it is made from has changed", step)


def existing(path: Path, step: str) -> Output:
    """What an input, which `step` should have made, says of itself."""
    if not path.exists():
        raise StaleError(f"{path} has not been made", step)
    try:
        with open_artifact(path, None) as file:
            return Output(path, str(file.attrs["fingerprint"]), read_settings(file))
    except VoxageError as error:
        raise StaleError(getattr(error, "cause", str(error).rstrip(".")), step) from None
