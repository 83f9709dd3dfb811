"""A folder of window vectors, in which an utterance is found by its audio and not by its id."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxage.base.fingerprint import fingerprint
from voxage.base.hdf5 import create_artifact, open_artifact, read_array

KIND = "windows"


class Encoded(NamedTuple):
    """An utterance's `vectors` (n, layers, 2, width), and the `seconds` (n,) of speech in each."""

    vectors: np.ndarray
    seconds: np.ndarray


def write_shard(folder: Path, results: Mapping[str, Encoded | None]) -> None:
    """`results` are keyed by `source_keys`. None stands for audio that holds no usable speech."""
    name = fingerprint(sorted(results))
    usable = [each for each in results.values() if each]
    with create_artifact(folder / f"{name[:16]}.h5", KIND, name, {}) as file:
        file["keys"] = np.array(list(results), dtype="S")
        file["counts"] = [len(each.seconds) if each else 0 for each in results.values()]
        for field in Encoded._fields:
            file[field] = np.concatenate([getattr(each, field) for each in usable] or [[]])


def read_counts(folder: Path) -> dict[str, int]:
    """The number of windows of each source in the folder."""
    counts: dict[str, int] = {}
    for path in sorted(folder.glob("*.h5")):
        with open_artifact(path, KIND) as file:
            keys = read_array(file, "keys").astype(str).tolist()
            counts |= zip(keys, read_array(file, "counts").tolist(), strict=True)
    return counts


def read_shards(folder: Path) -> Iterator[dict[str, Encoded]]:
    """Yield each shard's usable sources, so that only one shard is in memory at a time."""
    for path in sorted(folder.glob("*.h5")):
        with open_artifact(path, KIND) as file:
            keys, counts, vectors, seconds = (
                read_array(file, name) for name in ("keys", "counts", *Encoded._fields)
            )
        yield {
            key.decode(): Encoded(vectors[end - count : end], seconds[end - count : end])
            for key, count, end in zip(keys, counts, counts.cumsum(), strict=True)
            if count
        }
