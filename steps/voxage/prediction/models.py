"""Opening a model of either kind, and telling a model's file from an input."""

from os import PathLike
from pathlib import Path

from voxage.audio.files import AUDIO_SUFFIXES
from voxage.base.hdf5 import HDF5_START, SEAL_START, damaged, open_artifact
from voxage.base.records import read_record
from voxage.general.model import SHIPPED, GeneralModel
from voxage.model.model import Model


def read_model(path: str | PathLike[str] | None) -> Model | GeneralModel:
    """The general model's encoder is fetched now, so that a failure comes before any output."""
    path = SHIPPED if path is None else Path(path)
    with open_artifact(path, "model") as file:
        model = read_record(file, "model")
    if not isinstance(model, Model | GeneralModel):
        raise damaged(path, "it holds no model")
    if isinstance(model, GeneralModel):
        model.encoder.load()
    return model


def is_model(argument: str) -> bool:
    path = Path(argument)
    if path.suffix.lower() in (".h5", ".hdf5"):
        return True
    if path.suffix.lower() in AUDIO_SUFFIXES or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SEAL_START)).startswith((SEAL_START, HDF5_START))
