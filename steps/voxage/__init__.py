"""Estimate a speaker's age from speech."""

from os import PathLike
from typing import TYPE_CHECKING

from voxage.base.errors import VoxageError

if TYPE_CHECKING:
    from voxage.prediction.predictor import Predictor

__all__ = ["VoxageError", "__version__", "load"]

__version__: str


def load(path: str | PathLike[str] | None = None, *, range_check: bool = True) -> "Predictor":
    """Open a model file, such as a recipe's exp/model.h5, or else the general model.

    Without `range_check`, a voice gets an age even if it is plainly outside the model's range.
    """
    from voxage.prediction.models import read_model
    from voxage.prediction.predictor import Predictor

    return Predictor(read_model(path), range_check)


def __getattr__(name: str) -> str:
    """Look the version up only when it is asked for, since every step imports this module."""
    if name != "__version__":
        raise AttributeError(f"module 'voxage' has no attribute '{name}'")
    from importlib.metadata import version

    return version("voxage")
