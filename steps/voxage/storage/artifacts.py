"""The artifacts that hold one record each: a UBM, a fitted embedder, a tier or a model."""

from pathlib import Path
from typing import Any, Literal, TypeVar

from voxage.backend.system import Tier
from voxage.embedding import Embedding
from voxage.gmm.model import Gmm
from voxage.model import Model
from voxage.storage.hdf5 import create_artifact, damaged, open_artifact
from voxage.storage.records import read_record, write_record

Record = TypeVar("Record", Gmm, Embedding, Tier, Model)
KINDS: dict[type, Literal["ubm", "embedder", "tier", "model"]] = {
    Gmm: "ubm",
    Embedding: "embedder",
    Tier: "tier",
    Model: "model",
}


def write_artifact(record: Record, path: Path, fingerprint: str, settings: dict[str, Any]) -> None:
    kind = KINDS[type(record)]
    with create_artifact(path, kind, fingerprint, settings) as file:
        write_record(file, kind, record)


def read_artifact(path: Path, expected: type[Record]) -> Record:
    kind = KINDS[expected]
    with open_artifact(path, kind) as file:
        record = read_record(file, kind)
    if not isinstance(record, expected):
        raise damaged(path, f"it holds no {kind}")
    return record
