"""A folder of numbered shards that hold one embedder's vectors for one data directory.

A shard has a group for each unit: "whole", "utterances", or "crops_3" and so on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxage.base.hdf5 import create_artifact, open_artifact, read_array
from voxage.base.values import read_value, write_value
from voxage.embed.embeddings import MEASURES, Embeddings

KIND = "vectors"
WHOLE = "whole"
UTTERANCES = "utterances"


def crop_unit(seconds: float) -> str:
    return f"crops_{seconds:g}"


@dataclass(frozen=True)
class Segmentation:
    """What is embedded besides each whole example: its utterances, and crops of given lengths."""

    utterances: bool
    crop_seconds: tuple[float, ...]
    crops_per_example: int

    @property
    def units(self) -> list[str]:
        return [WHOLE, *[UTTERANCES] * self.utterances, *map(crop_unit, self.crop_seconds)]


@dataclass(frozen=True)
class VectorTable:
    """Vectors, each with its own id and the id of the example that it comes from."""

    ids: list[str]
    examples: list[str]
    embedded: Embeddings


def shard_path(folder: Path, number: int) -> Path:
    return folder / f"{number:04d}.h5"


def write_shard(
    tables: Mapping[str, VectorTable], path: Path, fingerprint: str, settings: dict[str, Any]
) -> None:
    with create_artifact(path, KIND, fingerprint, settings) as file:
        for unit, rows in tables.items():
            group = file.create_group(unit)
            write_value(group, "ids", rows.ids)
            write_value(group, "examples", rows.examples)
            (group["vectors"],) = rows.embedded.branches
            group.update(zip(MEASURES, rows.embedded.measures, strict=True))


def read_vectors(branches: Sequence[Sequence[Path]], unit: str) -> VectorTable:
    """Read one unit, given the shards of each branch."""
    read = [[_read_shard(path, unit) for path in shards] for shards in branches]
    stacked = [Embeddings.stacked([rows.embedded for rows in shards]) for shards in read]
    return VectorTable(
        [name for rows in read[0] for name in rows.ids],
        [name for rows in read[0] for name in rows.examples],
        Embeddings.side_by_side(stacked),
    )


def _read_shard(path: Path, unit: str) -> VectorTable:
    with open_artifact(path, KIND) as file:
        group = file[unit]
        vectors: np.ndarray = read_array(group, "vectors")
        measures = {name: read_array(group, name) for name in MEASURES if name in group}
        embedded = Embeddings([vectors], **measures)
        return VectorTable(read_value(group, "ids"), read_value(group, "examples"), embedded)
