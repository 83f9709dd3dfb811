"""Guarding against speakers and audio that are in two sets."""

import math
import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import combinations

from voxage.base.errors import VoxageError, listing
from voxage.data.utterance import Source, Utterance


class AudioIndex:
    """Finds the stretches of audio that a source shares with some utterances."""

    def __init__(self, utterances: Iterable[Utterance]) -> None:
        self._identity = cache(_file_identity)
        self._sources: dict[object, dict[int | None, list[Source]]] = {}
        for utterance in utterances:
            source = utterance.source
            channels = self._sources.setdefault(self._identity(source.location), defaultdict(list))
            channels[source.channel].append(source)

    def overlaps(self, source: Source) -> bool:
        channels = self._sources.get(self._identity(source.location), {})
        return any(
            other.start < (source.end or math.inf) and source.start < (other.end or math.inf)
            for channel, others in channels.items()
            if channel is None or source.channel in (None, channel)
            for other in others
        )


def _file_identity(location: str) -> object:
    """The same for every path and link that leads to one file."""
    with suppress(OSError, ValueError):
        status = os.stat(location)  # noqa: PTH116 (a Path costs more than the call)
        if status.st_ino:
            return status.st_dev, status.st_ino
    return location


def check_disjoint(sets: Mapping[str, Sequence[Utterance]]) -> None:
    """Raise VoxageError if a speaker, or a stretch of audio, is in two of the named sets."""
    problems = []
    for (name, utterances), (other_name, others) in combinations(sets.items(), 2):
        both = f"is in both {name} and {other_name}"
        shared = {u.speaker for u in utterances} & {u.speaker for u in others}
        problems += [f"speaker {speaker} {both}" for speaker in sorted(shared)]
        index = AudioIndex(utterances)
        repeated = {
            u.source.location
            for u in others
            if u.speaker not in shared and index.overlaps(u.source)
        }
        problems += [f"audio from {location} {both}" for location in sorted(repeated)]
    if problems:
        heading = "the sets overlap, which would make the results look better than they are:"
        raise VoxageError(listing(heading, problems, "Keep each speaker in one set."))
