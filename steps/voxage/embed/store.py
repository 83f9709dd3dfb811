"""A folder of numbered shards that hold one embedder's vectors for one data directory.

A shard has a group for each unit: "whole", "utterances", or "crops_3" and so on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from voxage.base.blocks import large_matrix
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
    tables = [_read_branch(shards, unit) for shards in branches]
    return replace(tables[0], embedded=Embeddings.side_by_side([each.embedded for each in tables]))


def _read_branch(shards: Sequence[Path], unit: str) -> VectorTable:
    """Each shard's vectors go straight to their place in one matrix, which may lie on disk."""
    ids, examples, measured, width = [], [], [], 0
    for path in shards:
        with open_artifact(path, KIND) as file:
            group = file[unit]
            ids += read_value(group, "ids")
            examples += read_value(group, "examples")
            measures = {name: read_array(group, name) for name in MEASURES if name in group}
            measured.append(Embeddings([], **measures))
            width = group["vectors"].shape[1]

    vectors, start = large_matrix(len(ids), width), 0
    for path, part in zip(shards, measured, strict=True):
        with open_artifact(path, KIND) as file:
            file[unit]["vectors"].read_direct(vectors[start : start + len(part)])
        start += len(part)
    return VectorTable(ids, examples, replace(Embeddings.stacked(measured), branches=[vectors]))
