"""Kaldi data directories: read leniently, written strictly."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

from voxage.base.atomic import PARTIAL_SUFFIX
from voxage.base.errors import VoxageError, listing
from voxage.data.ages import parse_age, parse_gender, parse_number
from voxage.data.disjoint import check_disjoint
from voxage.data.kaldi_files import (
    anchored,
    format_wav_entry,
    parse_wav_entry,
    read_pairs,
    write_pairs,
)
from voxage.data.utterance import Source, Utterance

__all__ = ["LABEL_FILES", "check_disjoint", "read_data_dir", "remove_data_dir", "write_data_dir"]

LABEL_FILES = ("wav.scp", "segments", "utt2spk", "utt2age", "spk2age", "spk2gender", "text")

# Recording, channel, start and end.
Segment = tuple[str, int | None, float, float | None]


def read_data_dir(path: Path, *, need_ages: bool = True) -> list[Utterance]:
    """Return the utterances, sorted by id, or raise VoxageError with every problem.

    Without `need_ages`, wav.scp is enough: then each utterance is a speaker of its own.
    """
    path = Path(path)
    _check_files_exist(path, need_ages)
    problems: list[str] = []
    audio = anchored(read_pairs(path / "wav.scp", parse_wav_entry, problems), path.resolve())
    segments: dict[str, Segment]
    if (path / "segments").is_file():
        listed_in, segments = "segments", read_pairs(path / "segments", _parse_segment, problems)
    else:
        listed_in, segments = "wav.scp", {name: (name, None, 0.0, None) for name in audio}
    speakers = read_pairs(path / "utt2spk", _parse_speaker, problems)
    utterance_ages = read_pairs(path / "utt2age", cache(parse_age), problems)
    speaker_ages = read_pairs(path / "spk2age", cache(parse_age), problems)
    genders = read_pairs(path / "spk2gender", parse_gender, problems)
    texts = read_pairs(path / "text", str, problems)
    if not (path / "utt2spk").is_file():
        speakers = {name: name for name in segments}

    # A line that was refused above is not reported again as missing.
    refused = {problem.split(", ", 1)[1].split(": ", 1)[0] for problem in problems}
    utterances = []
    for name in sorted(segments):
        recording, channel, start, end = segments[name]
        speaker = speakers.get(name, "")
        age = utterance_ages.get(name) or speaker_ages.get(speaker)
        if recording not in audio:
            problem = f"its recording {recording} is not in wav.scp"
        elif not speaker:
            problem = "it is not in utt2spk"
        elif age is None and need_ages:
            problem = f"it is not in utt2age, and its speaker {speaker} is not in spk2age"
        else:
            source = Source(*audio[recording], channel, start, end)
            gender, text = genders.get(speaker), texts.get(name) or None
            utterances.append(Utterance(name, speaker, recording, source, age, gender, text))
            continue
        if refused.isdisjoint([name, speaker, recording]):
            problems.append(f"{name}: {problem}")
    for name in sorted(speakers.keys() - segments.keys() - refused):
        problems.append(f"{name}: it is in utt2spk but not in {listed_in}")

    if problems:
        heading = f"the data directory {path} has problems:"
        raise VoxageError(listing(heading, problems, "Correct or remove these entries."))
    if not utterances:
        raise VoxageError(f"{path / listed_in} is empty. List the recordings in it.")
    return utterances


def _check_files_exist(path: Path, need_ages: bool) -> None:
    if not path.is_dir():
        raise VoxageError(f"there is no data directory {path}. Stage 1 makes it: run --stage 1.")
    needed = [["wav.scp"], ["utt2spk"], ["utt2age", "spk2age"]] if need_ages else [["wav.scp"]]
    missing = [
        " or ".join(names) for names in needed if not any((path / n).is_file() for n in names)
    ]
    if missing:
        fix = "docs/new-corpus.md describes each file."
        raise VoxageError(listing(f"the data directory {path} lacks:", missing, fix))


def _parse_speaker(text: str) -> str:
    if len(text.split()) != 1:
        raise ValueError(f"expected one speaker id, without spaces, but found '{text}'")
    return text


def _parse_segment(text: str) -> Segment:
    fields = text.split()
    if len(fields) not in (3, 4) or not (len(fields) == 3 or fields[3].isdecimal()):
        raise ValueError("expected a recording, a start, an end and perhaps a channel from 0")
    start, end = parse_number(fields[1]), parse_number(fields[2])
    if start < 0 or (end <= start and end != -1):
        raise ValueError(f"{fields[1]} to {fields[2]} s is not a stretch of time")
    return (
        fields[0],
        int(fields[3]) if len(fields) == 4 else None,
        start,
        None if end == -1 else end,
    )


def write_data_dir(path: Path, utterances: Iterable[Utterance]) -> None:
    """Write a whole directory or none. `ids.with_kaldi_ids` makes ids that suit it."""
    path = Path(path)
    files = _file_contents(list(utterances))
    partial = path.with_name(f".{path.name}{PARTIAL_SUFFIX}")
    shutil.rmtree(partial, ignore_errors=True)
    partial.mkdir(parents=True)
    for name, pairs in files.items():
        if pairs:
            write_pairs(partial / name, pairs)
    remove_data_dir(path)
    partial.rename(path)


def remove_data_dir(path: Path) -> None:
    """Rename first, since half a directory can look like a whole one with other contents."""
    removed = path.with_name(f".{path.name}.removed")
    shutil.rmtree(removed, ignore_errors=True)
    if path.is_symlink():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path.rename(removed))


def _file_contents(utterances: Sequence[Utterance]) -> dict[str, dict[str, str]]:
    _check_ids(utterances)
    by_speaker = defaultdict(list)
    for utterance in utterances:
        by_speaker[utterance.speaker].append(utterance.id)
    sources = {u.recording: u.source for u in utterances}
    are_whole_files = all(u.recording == u.id and is_whole_file(u.source) for u in utterances)
    texts = {u.id: " ".join((u.text or "").split()) for u in utterances}
    return {
        "wav.scp": {key: format_wav_entry(s.location, s.is_command) for key, s in sources.items()},
        "segments": {} if are_whole_files else {u.id: _format_segment(u) for u in utterances},
        "utt2spk": {u.id: u.speaker for u in utterances},
        "spk2utt": {speaker: " ".join(sorted(names)) for speaker, names in by_speaker.items()},
        "utt2age": {u.id: _format_number(u.age) for u in utterances if u.age is not None},
        "spk2gender": {u.speaker: u.gender for u in utterances if u.gender},
        # Kaldi wants a line for every utterance once the file exists.
        "text": texts if any(texts.values()) else {},
    }


def is_whole_file(source: Source) -> bool:
    return source.channel is None and source.start == 0 and source.end is None


def _check_ids(utterances: Sequence[Utterance]) -> None:
    problems, seen = [], set()
    locations: dict[str, str] = {}
    for u in utterances:
        if u.id in seen:
            problems.append(f"{u.id}: two utterances have this id")
        seen.add(u.id)
        if f"{u.id} {u.speaker} {u.recording}".split() != [u.id, u.speaker, u.recording]:
            problems.append(f"'{u.id}': its id, speaker or recording is empty or holds a space")
        if locations.setdefault(u.recording, u.source.location) != u.source.location:
            problems.append(f"{u.recording}: two files have this recording id")
    if problems:
        raise VoxageError(listing("these ids do not suit a data directory:", problems))


def _format_segment(utterance: Utterance) -> str:
    source = utterance.source
    end = "-1" if source.end is None else _format_number(source.end)
    channel = "" if source.channel is None else f" {source.channel}"
    return f"{utterance.recording} {_format_number(source.start)} {end}{channel}"


def _format_number(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
