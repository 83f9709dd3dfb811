"""Estimate a speaker's age from speech."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.errors import VoxageError

if TYPE_CHECKING:
    from voxage.prediction.predictor import Predictor

__all__ = ["VoxageError", "load"]


def load(path: str | PathLike[str]) -> "Predictor":
    """Open a model file, such as a recipe's exp/model.h5, to predict ages with it."""
    from voxage.model import Model
    from voxage.prediction.predictor import Predictor
    from voxage.storage.artifacts import read_artifact

    return Predictor(read_artifact(Path(path), Model))
