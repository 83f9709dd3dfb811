"""From what a user passes (files, folders, tables, data directories, audio) to requests."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from voxage.base.errors import VoxageError
from voxage.data.examples import ExampleUnit, group_examples
from voxage.data.settings import DataSettings
from voxage.data.table import TABLE_SUFFIXES, read_unlabelled_table
from voxage.data.utterance import Source, Utterance
from voxage.prediction.folders import FolderScan

# Says what an input held that was not used. Unless a program sets up logging, it goes to stderr.
logger = logging.getLogger("voxage")


@dataclass(frozen=True, slots=True)
class AudioInMemory:
    """Audio in memory: samples at `sample_rate`, or else a file's bytes or an open file."""

    id: str
    audio: np.ndarray | bytes | BinaryIO
    sample_rate: int | None = None
    channel: int | None = None


@dataclass(frozen=True, slots=True)
class Request:
    """The utterances or audio in memory that get one age. Without any, `note` says why."""

    id: str
    utterances: Sequence[Utterance] = ()
    note: str = ""
    in_memory: Sequence[AudioInMemory] = ()


def channel_number(channel: int | str | None) -> int | None:
    """Read A, B, or a number from 0."""
    if channel is None:
        return None
    text = {"A": "0", "B": "1"}.get(str(channel).upper(), str(channel))
    if not text.isdecimal():
        raise VoxageError(f"The channel must be A, B or a number from 0, not {channel!r}.")
    return int(text)


def is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def is_in_memory(item: Any) -> bool:
    return (
        isinstance(item, bytes | bytearray | memoryview)
        or hasattr(item, "read")
        or getattr(item, "ndim", 0) > 0
    )


def is_collection(path: str | os.PathLike[str]) -> bool:
    return Path(path).is_dir() or _is_table(path)


def memory_requests(
    items: Sequence[Any], sample_rate: int | None, by: ExampleUnit, channel: int | None
) -> list[Request]:
    """One request for each array, bytes or open file. By speaker, all are one speaker's."""
    in_memory = []
    for index, item in enumerate(items):
        if isinstance(item, bytes | bytearray | memoryview):
            in_memory.append(AudioInMemory(str(index), bytes(item), None, channel))
        elif hasattr(item, "read"):
            name = getattr(item, "name", None)
            in_memory.append(
                AudioInMemory(name if isinstance(name, str) else str(index), item, None, channel)
            )
        elif sample_rate is None:
            raise VoxageError("An array needs its rate: predict(samples, sample_rate=16000).")
        else:
            in_memory.append(AudioInMemory(str(index), np.asarray(item), sample_rate, channel))
    if by == "speaker":
        return [Request(in_memory[0].id, in_memory=in_memory)]
    return [Request(given.id, in_memory=[given]) for given in in_memory]


def requests(
    paths: Iterable[str], by: ExampleUnit, channel: int | None, settings: DataSettings
) -> list[Request]:
    """One request per utterance, in the order given, or else one per speaker or recording."""
    paths = list(paths)
    found: list[Request] = []
    named_files: list[Utterance] = []
    for path in paths:
        try:
            if _is_table(path) or Path(path, "wav.scp").is_file():
                # Two tables may each have a speaker 007, so collections are never pooled.
                found += _grouped(_listed_utterances(path, settings), by, channel)
            elif Path(path).is_dir():
                found += _folder_requests(path, by, channel, is_only_input=len(paths) == 1)
            elif by == "utterance":
                found += _grouped([_file(path)], by, channel)
            else:
                named_files.append(_file(path))
        except (VoxageError, OSError) as error:
            found.append(Request(path, note=" ".join(str(error).split())))
    return found + [_noting_pooled_files(each) for each in _grouped(named_files, by, channel)]


def _is_table(path: str | os.PathLike[str]) -> bool:
    return Path(path).suffix.lower() in TABLE_SUFFIXES and not Path(path).is_dir()


def _listed_utterances(path: str, settings: DataSettings) -> list[Utterance]:
    if not _is_table(path):
        from voxage.data.datadir import read_data_dir

        return read_data_dir(Path(path), need_ages=False)
    utterances, notes = read_unlabelled_table(Path(path), settings)
    for note in notes:
        logger.warning("%s: %s", path, note)
    return utterances


def _folder_requests(
    folder: str, by: ExampleUnit, channel: int | None, *, is_only_input: bool
) -> list[Request]:
    scan = FolderScan(folder)
    if not scan.files and not scan.unreadable:
        skipped = f"; skipped {scan.skipped_text()}" if scan.skipped else ""
        raise VoxageError(f"the folder holds no audio files{skipped}")
    if scan.skipped:
        logger.warning(
            "%s: found %d audio files, and skipped %s.",
            folder,
            len(scan.files),
            scan.skipped_text(),
        )
    found = _grouped([_file(name) for name in scan.files], by, channel)
    if by == "speaker" and is_only_input and len(found) == 1 < len(scan.files):
        raise VoxageError(
            f"nothing says who speaks in the {len(scan.files)} files of {found[0].id}. For an age "
            "each, leave out --by speaker. Otherwise give each speaker a subfolder, list the "
            "speakers in a table or, if all are one person's, name the files themselves"
        )
    top = str(Path(folder))
    found = [_noting_pooled_files(each) if each.id == top else each for each in found]
    return found + [Request(name, note=reason) for name, reason in scan.unreadable.items()]


def _noting_pooled_files(request: Request) -> Request:
    if len(request.utterances) == 1:
        return request
    note = f"{len(request.utterances)} files in one folder were taken to be one speaker's"
    return replace(request, note=note)


def _grouped(utterances: list[Utterance], by: ExampleUnit, channel: int | None) -> list[Request]:
    utterances = [_on_channel(utterance, channel) for utterance in utterances]
    if by == "utterance":
        return [Request(utterance.id, (utterance,)) for utterance in utterances]
    return [Request(name, members) for name, members in group_examples(utterances, by).items()]


def _on_channel(utterance: Utterance, channel: int | None) -> Utterance:
    if channel is None or utterance.source.channel is not None:
        return utterance
    return replace(utterance, source=replace(utterance.source, channel=channel))


def _file(path: str) -> Utterance:
    """A file's folder stands for its speaker."""
    return Utterance(path, str(Path(path).parent), path, Source(str(Path(path).absolute())))
