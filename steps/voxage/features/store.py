"""A folder of feature shards, in which an utterance is found by its audio and not by its id.

So new labels, a new split or another --nj never compute features again, and changed audio can
never be mistaken for the old.
"""

import hashlib
import os
import shlex
import stat
from collections.abc import Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from voxage.audio.source import Source, split_offset
from voxage.base.fingerprint import fingerprint
from voxage.base.hdf5 import create_artifact, open_artifact, read_array
from voxage.base.values import read_value, write_value
from voxage.features.frontend import Features
from voxage.features.settings import FeatureSettings

KIND = "features"


class Entry(NamedTuple):
    """Where an utterance's frames are, or why it has none."""

    shard: str
    start: int
    frames: int
    speech_frames: int
    problem: str


def front_end_name(settings: FeatureSettings) -> str:
    return f"mfcc{settings.dimension}-{fingerprint(settings)[:8]}"


def source_keys(sources: Iterable[Source]) -> dict[Source, str]:
    """Digest each source with the size and modification time of the files that it reads."""
    stamps: dict[str, list[tuple[int, int]]] = {}
    keys = {}
    for source in sources:
        if source.location not in stamps:
            stamps[source.location] = file_stamps(source)
        stretch: tuple = (source.location, source.channel, float(source.start), source.end)
        if source.degradation:
            stretch += (source.degradation,)
        text = repr((stretch, stamps[source.location]))
        keys[source] = hashlib.blake2b(text.encode(), digest_size=12).hexdigest()
    return keys


def file_stamps(source: Source) -> list[tuple[int, int]]:
    """The size and modification time of a source's file, or of the files that its command names."""
    stamps = []
    names = _words(source.location) if source.is_command else split_offset(source.location)[:1]
    for name in names:
        with suppress(OSError, ValueError):
            status = os.stat(name)  # noqa: PTH116 - there may be a million, and Path is slow
            if stat.S_ISREG(status.st_mode):
                stamps.append((status.st_size, status.st_mtime_ns))
    return stamps


def _words(command: str) -> list[str]:
    words = shlex.shlex(command, posix=True, punctuation_chars=True)
    words.whitespace_split = True
    try:
        return list(words)
    except ValueError:  # The shell will report the open quote.
        return []


def write_shard(
    folder: Path, results: Mapping[str, Features | str], settings: FeatureSettings
) -> None:
    """Add a shard that holds each key's features, or its problem."""
    empty = Features(np.empty((0, settings.dimension), np.float32), np.empty(0, bool))
    features = [empty if isinstance(each, str) else each for each in results.values()]
    problems = {key: each for key, each in results.items() if isinstance(each, str)}
    name = fingerprint(settings, list(results))
    with create_artifact(folder / f"{name}.h5", KIND, name, settings.model_dump()) as file:
        file["keys"] = np.array(list(results), dtype="S")
        file["counts"] = [(len(each.speech), np.count_nonzero(each.speech)) for each in features]
        file["speech"] = np.concatenate([each.speech for each in features]).view(np.uint8)
        write_value(file, "problems", list(map(list, problems.items())))
        # Last, so that the file's image in memory is not copied to make room after it.
        file["frames"] = np.concatenate([each.frames for each in features])


def read_index(folder: Path) -> dict[str, Entry]:
    """Map each key to its entry."""
    index: dict[str, Entry] = {}
    for path in sorted(folder.glob("*.h5")):
        for key, entry in _entries(path).items():
            if not (entry.problem and key in index):
                index[key] = entry
    return index


def _entries(path: Path) -> dict[str, Entry]:
    with open_artifact(path, KIND) as file:
        keys, counts = read_array(file, "keys").astype(str).tolist(), read_array(file, "counts")
        problems = dict(read_value(file, "problems"))
    starts = (counts[:, 0].cumsum() - counts[:, 0]).tolist()
    shard = str(path)
    return {
        key: Entry(shard, start, frames, speech_frames, problems.get(key, ""))
        for key, start, (frames, speech_frames) in zip(keys, starts, counts.tolist(), strict=True)
    }


class FeatureReader(ExitStack):
    """Reads entries that `read_index` has just verified. The latest shards stay open."""

    OPEN_SHARDS = 64

    def __init__(self) -> None:
        super().__init__()
        self._datasets: dict[str, tuple[Any, Any]] = {}

    def read(self, entry: Entry) -> Features:
        if entry.shard not in self._datasets:
            if len(self._datasets) == self.OPEN_SHARDS:
                self._datasets.clear()
                self.close()
            file = self.enter_context(open_artifact(Path(entry.shard), KIND, verify=False))
            self._datasets[entry.shard] = file["frames"], file["speech"]
        frames, speech = self._datasets[entry.shard]
        rows = slice(entry.start, entry.start + entry.frames)
        return Features(frames[rows], speech[rows].view(bool))
