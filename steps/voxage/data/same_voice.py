"""Finding speaker ids that stand for one person. Splits and folds go by voice, not by id."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from voxage.audio.source import Source, split_offset
from voxage.data.near_copies import near_copies
from voxage.data.same_audio import first_copies
from voxage.data.utterance import Utterance

# Two speakers, and why they are one.
Link = tuple[str, str, str]

_SPEED_PREFIX = re.compile(r"(?<![^_])sp\d\.\d+[-_]")
# Common Voice's speaker ids are digests, which two people never share, whatever their corpora.
_DIGEST = re.compile(r"[0-9a-f]{64,}$")
_WORD = re.compile(r"'[^']*'|\"[^\"]*\"|[^\s'\"]+")


def voices_of(utterances: Sequence[Utterance], *, listen: bool = False) -> dict[str, str]:
    """Map each speaker to the first of the speakers who have the same voice."""
    parents = {utterance.speaker: utterance.speaker for utterance in utterances}

    def voice(speaker: str) -> str:
        while parents[speaker] != speaker:
            parents[speaker] = parents[parents[speaker]]
            speaker = parents[speaker]
        return speaker

    for one, other, _ in links(utterances, listen=listen):
        first, second = sorted([voice(one), voice(other)])
        parents[second] = first
    return {speaker: voice(speaker) for speaker in parents}


def links(utterances: Sequence[Utterance], *, listen: bool = False) -> Iterator[Link]:
    """`listen` takes a second more, and finds altered copies that no preparer has traced."""
    kinds = [_by_origin, _by_name, *[_by_sound] * listen, _by_audio]
    return (link for kind in kinds for link in kind(utterances) if link[0] != link[1])


def _by_sound(utterances: Sequence[Utterance]) -> Iterator[Link]:
    for first, copy in near_copies(utterances):
        files = f"{first.source.location} and {copy.source.location}"
        yield first.speaker, copy.speaker, f"{files} hold the same recording"


def _by_origin(utterances: Sequence[Utterance]) -> Iterator[Link]:
    owners = {u.original: u.speaker for u in utterances if u.original}
    for u in utterances if owners else ():
        for name in (u.id, u.original):
            if name in owners:
                yield owners[name], u.speaker, f"both have a version of the utterance {name}"


def _by_name(utterances: Sequence[Utterance]) -> Iterator[Link]:
    first: dict[str, str] = {}
    for speaker in sorted({utterance.speaker for utterance in utterances}):
        digest = _DIGEST.search(speaker)
        person = digest[0] if digest else _SPEED_PREFIX.sub("", speaker)
        yield first.setdefault(person, speaker), speaker, "their ids name one person"


def _by_audio(utterances: Sequence[Utterance]) -> Iterator[Link]:
    """Link speakers who share a stretch of a channel."""
    identities = _identities({(u.source.location, u.source.is_command) for u in utterances})
    by_recording = defaultdict(list)
    for u in utterances:
        if u.source.location:
            by_recording[identities[u.source.location]].append(u)
    for members in by_recording.values():
        if len(members) == 1:
            continue
        for channel in {u.source.channel for u in members} - {None} or {None}:
            heard = [u for u in members if u.source.channel in (channel, None)]
            if len({u.speaker for u in heard}) > 1:
                yield from _overlaps(heard)


def _overlaps(utterances: list[Utterance]) -> Iterator[Link]:
    def span(u: Utterance) -> tuple[float, float]:
        # With no word on who speaks, any other part of the recording may be the same person.
        source = Source("") if is_own_speaker(u) else u.source
        return source.start, source.end or math.inf

    first, *others = sorted(utterances, key=span)
    for u in others:
        if span(u)[0] < span(first)[1]:
            files = " and ".join(dict.fromkeys([first.source.location, u.source.location]))
            why = "utt2spk names no speakers for" if is_own_speaker(first) else "they share"
            yield first.speaker, u.speaker, f"{why} audio from {files}"
        if span(u)[1] > span(first)[1]:
            first = u


def is_own_speaker(u: Utterance) -> bool:
    """Kaldi's way to say that the speaker is unknown. `with_kaldi_ids` turns such an X into X-X."""
    name = u.id.removeprefix(f"{u.speaker}-").replace("-", "_")
    return u.speaker.replace("-", "_") in (name, f"{u.corpus}_{name}")


def _identities(recordings: set[tuple[str, bool]]) -> dict[str, tuple]:
    """The same for locations that differ only in which copy of a file they name."""
    parts: dict[str, list] = {
        location: [word.strip("'\"") for word in _WORD.findall(location)]
        if is_command
        else list(split_offset(location))
        for location, is_command in recordings
    }
    first = first_copies(p for each in parts.values() for p in each if str(p).startswith("/"))
    return {location: tuple(first.get(p, p) for p in each) for location, each in parts.items()}
