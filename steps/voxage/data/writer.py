"""Writing Kaldi data directories, strictly: Kaldi's validator accepts them."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from voxage.base.errors import VoxageError, listing
from voxage.data.ages import format_age_label
from voxage.data.edits import write_files
from voxage.data.ids import is_whole
from voxage.data.kaldi_files import format_pairs, format_wav_entry
from voxage.data.utterance import Source, Utterance

# Kaldi wants every speaker in spk2gender. Where some have no gender, the others' go here.
KNOWN_GENDERS = "spk2gender_known"
OPEN_ENDS = "utt2open_end"
FILE_NAMES = (
    *("wav.scp", "segments", OPEN_ENDS, "utt2spk", "spk2utt", "utt2age", "spk2gender"),
    *(KNOWN_GENDERS, "text", "utt2uniq", "utt2corpus", "utt2degradation"),
)
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def write_data_dir(path: Path, utterances: Iterable[Utterance], kind: str = "data") -> None:
    """Write a directory, keeping a user's edits. `ids.with_kaldi_ids` makes ids that suit it."""
    write_files(data_dir_files(Path(path), list(utterances)), kind)


def data_dir_files(path: Path, utterances: Sequence[Utterance]) -> dict[Path, bytes | None]:
    """The content of each file, or None for a file that these utterances do not need."""
    tables = _audio_tables(utterances) | _label_tables(utterances)
    return {
        path / name: format_pairs(tables[name]) if tables.get(name) else None for name in FILE_NAMES
    }


def _audio_tables(utterances: Sequence[Utterance]) -> dict[str, Mapping[str, str]]:
    utterances = _one_channel_each(utterances)
    _check_ids(utterances)
    sources = {u.recording: u.source for u in utterances}
    # A command cannot name a path that would break its line, so there a fifth field in segments
    # picks the channel.
    unpicked = {
        name
        for name, s in sources.items()
        if s.channel is not None and not s.location.isprintable()
    }
    entries = {
        name: format_wav_entry(replace(source, channel=None) if name in unpicked else source)
        for name, source in sources.items()
    }
    if not unpicked and all(u.recording == u.id and is_whole(u.source) for u in utterances):
        return {"wav.scp": entries}

    # Kaldi wants an end for every segment, so OPEN_ENDS tells which stand for the recording's.
    seconds = cache(lambda recording: recording_seconds(sources[recording]))
    segments, open_ends = {}, {}
    for u in utterances:
        start, end = u.source.start, u.source.end
        if end is None:
            end = seconds(u.recording) if start < seconds(u.recording) < math.inf else -1
            open_ends[u.id] = _format_number(end)
        channel = f" {u.source.channel}" if u.recording in unpicked else ""
        segments[u.id] = f"{u.recording} {_format_number(start)} {_format_number(end)}{channel}"
    return {"wav.scp": entries, "segments": segments, OPEN_ENDS: open_ends}


def _one_channel_each(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Part any recording of which several channels are used, as Kaldi needs."""
    channels = {u.recording: u.source.channel for u in utterances}
    mixed = {u.recording for u in utterances if u.source.channel != channels[u.recording]}
    return [
        replace(u, recording=f"{u.recording}-channel{u.source.channel}")
        if u.recording in mixed and u.source.channel is not None
        else u
        for u in utterances
    ]


def _label_tables(utterances: Sequence[Utterance]) -> dict[str, Mapping[str, str]]:
    by_speaker = defaultdict(list)
    for utterance in utterances:
        by_speaker[utterance.speaker].append(utterance.id)
    genders = {u.speaker: u.gender for u in utterances if u.gender}
    tables: dict[str, Mapping[str, str]] = {
        "utt2spk": {u.id: u.speaker for u in utterances},
        "spk2utt": {speaker: " ".join(sorted(names)) for speaker, names in by_speaker.items()},
        "utt2age": {
            u.id: format_age_label(u.age, u.age_range) for u in utterances if u.age is not None
        },
        "spk2gender" if len(genders) == len(by_speaker) else KNOWN_GENDERS: genders,
        "utt2corpus": {u.id: u.corpus for u in utterances if u.corpus},
        "utt2degradation": {u.id: u.source.degradation for u in utterances if u.source.degradation},
    }
    # Kaldi wants a line for every utterance once one of these files exists.
    if any(u.text for u in utterances):
        tables["text"] = {u.id: printable_text(u.text) for u in utterances}
    if any(u.original for u in utterances):
        tables["utt2uniq"] = {u.id: u.original or u.id for u in utterances}
    return tables


def printable_text(text: str | None) -> str:
    return " ".join(_CONTROLS.sub(" ", text or "").split())


def recording_seconds(source: Source) -> float:
    """The length of a source's whole recording, or infinity if it cannot be read."""
    from voxage.audio.errors import AudioError
    from voxage.audio.files import stated_seconds
    from voxage.audio.recording import Recording

    if not source.is_command and (seconds := stated_seconds(Path(source.location))) < math.inf:
        return seconds
    try:
        with Recording(source.location, source.is_command) as recording:
            return recording.seconds
    except AudioError:  # make_mfcc.py lists these
        return math.inf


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


def _format_number(number: float) -> str:
    return repr(float(number)).removesuffix(".0")
