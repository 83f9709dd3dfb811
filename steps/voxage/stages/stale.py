"""The error for an input that is missing or no longer matches what it was made from."""

from collections.abc import Iterable
from pathlib import Path

from voxage.base.errors import VoxageError
from voxage.base.hdf5 import open_artifact, stored_fingerprint
from voxage.tasks.output import Output

STEP_OF_STAGE = {
    1: "the corpus's preparer",
    2: "make_mfcc.py",
    3: "train_ubm.py",
    4: "train_embedders.py and extract_vectors.py",
    5: "train_systems.py",
    6: "score.py and evaluate.py",
}


class StaleError(VoxageError):
    def __init__(self, stage: int, cause: str) -> None:
        super().__init__(f"{cause}. Rerun from --stage {stage} ({STEP_OF_STAGE[stage]}).")


def require_fresh(stage: int, outputs: Iterable[Output]) -> None:
    """Check that each of a stage's outputs is whole and current."""
    for output in outputs:
        if not output.is_fresh:
            raise stale_file(stage, output.path)


def existing_fingerprint(stage: int, path: Path) -> str:
    """The fingerprint of an input, which the given stage should have made."""
    if (fingerprint := stored_fingerprint(path)) is None:
        raise stale_file(stage, path)
    return fingerprint


def stale_file(stage: int, path: Path) -> StaleError:
    if not path.exists():
        return StaleError(stage, f"{path}, which these settings need, has not been made")
    try:
        with open_artifact(path, None):
            return StaleError(stage, f"{path} is out of date: what it was made from has changed")
    except VoxageError as error:
        return StaleError(stage, str(error).rstrip("."))
