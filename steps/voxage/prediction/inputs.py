"""From what a user passes (files, folders, tables, data directories) to things to predict."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from voxage.audio.recording import AUDIO_SUFFIXES
from voxage.base.errors import VoxageError
from voxage.data.examples import ExampleUnit, group_examples
from voxage.data.settings import DataSettings
from voxage.data.utterance import Source, Utterance


@dataclass(frozen=True)
class Request:
    """The utterances that are to get one age, or the problem with an input that gave none."""

    id: str
    utterances: Sequence[Utterance] = ()
    problem: str = ""


def channel_number(channel: int | str | None) -> int | None:
    """Read A, B, or a number from 0."""
    if channel is None:
        return None
    text = {"A": "0", "B": "1"}.get(str(channel).upper(), str(channel))
    if not text.isdecimal():
        raise VoxageError(f"The channel must be A, B or a number from 0, not {channel!r}.")
    return int(text)


def is_collection(path: str) -> bool:
    from voxage.data.table import TABLE_SUFFIXES

    return Path(path).is_dir() or Path(path).suffix.lower() in TABLE_SUFFIXES


def requests(
    paths: Iterable[str], by: ExampleUnit, channel: int | None, settings: DataSettings
) -> list[Request]:
    """One request per utterance, in the order given, or else one per speaker or recording."""
    found: list[Request] = []
    loose_files: list[Utterance] = []
    for path in paths:
        try:
            utterances = [_on_channel(each, channel) for each in _utterances(path, settings)]
        except (VoxageError, OSError) as error:
            found.append(Request(path, problem=" ".join(str(error).split())))
            continue
        if by == "utterance":
            found += [Request(utterance.id, [utterance]) for utterance in utterances]
        elif is_collection(path):
            # Two tables may each have a speaker 007, so collections are never pooled.
            found += _grouped(utterances, by)
        else:
            loose_files += utterances
    return found + _grouped(loose_files, by)


def _grouped(utterances: list[Utterance], by: ExampleUnit) -> list[Request]:
    return [Request(name, members) for name, members in group_examples(utterances, by).items()]


def _on_channel(utterance: Utterance, channel: int | None) -> Utterance:
    if channel is None or utterance.source.channel is not None:
        return utterance
    return replace(utterance, source=replace(utterance.source, channel=channel))


def _utterances(path: str, settings: DataSettings) -> list[Utterance]:
    if Path(path).suffix.lower() in AUDIO_SUFFIXES and not Path(path).is_dir():
        return [_file(path)]
    if Path(path, "wav.scp").is_file():
        from voxage.data.datadir import read_data_dir

        return read_data_dir(Path(path), need_ages=False)
    if Path(path).is_dir():
        if files := [_file(name) for name in sorted(_audio_files(path))]:
            return files
        raise VoxageError("the folder holds no audio files")
    if is_collection(path):
        from voxage.data.table import read_table

        return read_table(Path(path), settings, need_ages=False)
    return [_file(path)]


def _file(path: str) -> Utterance:
    """A file's folder stands for its speaker."""
    return Utterance(path, str(Path(path).parent), path, Source(str(Path(path).absolute())))


def _audio_files(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        # Hidden files, such as the ._name.wav that macOS leaves behind, are not recordings.
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            if Path(name).suffix.lower() in AUDIO_SUFFIXES and not name.startswith("."):
                yield os.path.join(parent, name)  # noqa: PTH118 - Path would drop a leading ./
