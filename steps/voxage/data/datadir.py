"""Reading Kaldi data directories, leniently."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

from voxage.base.console import say
from voxage.base.dry_run import StaleError
from voxage.base.errors import VoxageError, listing
from voxage.data.ages import parse_age_label, parse_gender, parse_number
from voxage.data.disjoint import check_disjoint
from voxage.data.edits import UNFINISHED
from voxage.data.kaldi_files import anchored, parse_wav_entry, read_pairs
from voxage.data.utterance import Source, Utterance
from voxage.data.writer import KNOWN_GENDERS, OPEN_ENDS, write_data_dir

__all__ = ["LABEL_FILES", "check_disjoint", "read_data_dir", "write_data_dir"]

LABEL_FILES = (
    *("wav.scp", "segments", "utt2spk", "utt2age", "spk2age", "spk2gender", KNOWN_GENDERS),
    *("text", "utt2uniq", "utt2corpus", "utt2degradation"),
)

# Recording, channel, start and end.
Segment = tuple[str, int | None, float, float | None]


def read_data_dir(
    path: Path, *, need_ages: bool = True, need_audio: bool = True
) -> list[Utterance]:
    """Return the utterances, sorted by id, or raise VoxageError with every problem.

    Without `need_ages`, wav.scp is enough: then each utterance is a speaker of its own.
    Without `need_audio`, wav.scp may be absent: then every source's location is empty.
    """
    path = Path(path)
    _check_files_exist(path, need_ages, need_audio)
    problems: list[str] = []

    def read(name: str, parse: Callable) -> dict:
        return read_pairs(path / name, parse, problems)

    audio = anchored(read("wav.scp", parse_wav_entry), path.resolve())
    segments: dict[str, Segment] = read("segments", _parse_segment)
    speakers = read("utt2spk", _parse_id)
    if not (path / "wav.scp").is_file():
        audio = dict.fromkeys([each[0] for each in segments.values()] or speakers, Source(""))
    listed_in = "segments" if (path / "segments").is_file() else "wav.scp"
    if listed_in == "wav.scp":
        segments = {name: (name, None, 0.0, None) for name in audio}
    if not (path / "utt2spk").is_file():
        speakers = {name: name for name in segments}
    utterance_ages = read("utt2age", cache(parse_age_label))
    speaker_ages = read("spk2age", cache(parse_age_label))
    genders = read(KNOWN_GENDERS, parse_gender) | read("spk2gender", parse_gender)
    originals, corpora = read("utt2uniq", _parse_id), read("utt2corpus", _parse_id)
    degradations = read("utt2degradation", str)
    open_ends = read(OPEN_ENDS, parse_number)
    texts = _read_texts(path / "text", problems)

    # A line that was refused above is not reported again as missing.
    refused = {problem.split(", ", 1)[1].split(": ", 1)[0] for problem in problems}
    utterances = []
    for name in sorted(segments):
        recording, channel, start, end = segments[name]
        speaker = speakers.get(name, "")
        age, age_range = utterance_ages.get(name) or speaker_ages.get(speaker) or (None, None)
        if recording not in audio:
            problem = f"its recording {recording} is not in wav.scp"
        elif not speaker:
            problem = "it is not in utt2spk"
        elif age is None and need_ages:
            problem = f"it is not in utt2age, and its speaker {speaker} is not in spk2age"
        else:
            whole, original = audio[recording], originals.get(name)
            source = Source(
                whole.location,
                whole.is_command,
                channel if whole.channel is None else whole.channel,
                start,
                None if end == open_ends.get(name) else end,
                degradations.get(name, ""),
            )
            labels = age, genders.get(speaker), texts.get(name) or None, age_range
            origin = corpora.get(name, ""), None if original == name else original
            utterances.append(Utterance(name, speaker, recording, source, *labels, *origin))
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


def _check_files_exist(path: Path, need_ages: bool, need_audio: bool) -> None:
    if not path.is_dir():
        raise VoxageError(f"there is no data directory {path}. Check its path, or prepare it.")
    if (path / UNFINISHED).exists():
        raise StaleError(f"The writing of {path} was interrupted")
    needed = [["wav.scp"] if need_audio else ["wav.scp", "utt2spk"]]
    needed += [["utt2spk"], ["utt2age", "spk2age"]] if need_ages else []
    missing = [
        " or ".join(names) for names in needed if not any((path / n).is_file() for n in names)
    ]
    if missing:
        fix = "docs/data-directories.md describes each file."
        raise VoxageError(listing(f"the data directory {path} lacks:", missing, fix))


def _read_texts(path: Path, problems: list[str]) -> dict[str, str]:
    """Only a baseline reads the transcripts, so they are no reason to stop."""
    try:
        return read_pairs(path, str, problems)
    except VoxageError as error:
        say(f"Going on without transcripts: {error}")
        return {}


def _parse_id(text: str) -> str:
    if len(text.split()) != 1:
        raise ValueError(f"expected one id, without spaces, but found '{text}'")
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
