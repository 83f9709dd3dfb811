"""A folder of numbered shards that hold one embedder's vectors for one data directory.

A shard has a group for each view of the examples: "whole", "utterances", or "crops_3" and so on.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxage.base.hdf5 import create_artifact, open_artifact, read_array
from voxage.base.values import read_value, write_value
from voxage.embed.embeddings import Embeddings

KIND = "vectors"
WHOLE = "whole"
UTTERANCES = "utterances"


def crop_view(seconds: float) -> str:
    return f"crops_{seconds:g}"


@dataclass(frozen=True)
class Views:
    """What is embedded besides each whole example: its utterances, and crops of given lengths."""

    utterances: bool
    crop_seconds: tuple[float, ...]
    crops_per_example: int

    @property
    def names(self) -> list[str]:
        return [WHOLE, *[UTTERANCES] * self.utterances, *map(crop_view, self.crop_seconds)]


@dataclass(frozen=True)
class Rows:
    """Vectors, each with its own id and the id of the example that it is a view of."""

    ids: list[str]
    examples: list[str]
    embedded: Embeddings


def shard_path(folder: Path, number: int) -> Path:
    return folder / f"{number:04d}.h5"


def write_shard(
    views: Mapping[str, Rows], path: Path, fingerprint: str, settings: dict[str, Any]
) -> None:
    with create_artifact(path, KIND, fingerprint, settings) as file:
        for view, rows in views.items():
            group = file.create_group(view)
            write_value(group, "ids", rows.ids)
            write_value(group, "examples", rows.examples)
            (group["vectors"],) = rows.embedded.branches
            group["speech_seconds"] = rows.embedded.speech_seconds
            group["log_likelihood"] = rows.embedded.log_likelihood


def read_view(branches: Sequence[Sequence[Path]], view: str) -> Rows:
    """Read one view, given the shards of each branch."""
    read = [[_read_shard(path, view) for path in shards] for shards in branches]
    stacked = [Embeddings.stacked([rows.embedded for rows in shards]) for shards in read]
    return Rows(
        [name for rows in read[0] for name in rows.ids],
        [name for rows in read[0] for name in rows.examples],
        Embeddings.side_by_side(stacked),
    )


def _read_shard(path: Path, view: str) -> Rows:
    with open_artifact(path, KIND) as file:
        group = file[view]
        vectors: np.ndarray = read_array(group, "vectors")
        measures = (read_array(group, name) for name in ("speech_seconds", "log_likelihood"))
        embedded = Embeddings([vectors], *measures)
        return Rows(read_value(group, "ids"), read_value(group, "examples"), embedded)
