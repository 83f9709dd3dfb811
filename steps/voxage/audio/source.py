"""Where a stretch of audio is."""

import os
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Source:
    """A stretch of one channel of a recording.

    `location` is an absolute path or, if `is_command`, a shell command from a user's wav.scp.
    A path may end in :OFFSET, for a recording that starts at that byte of a Kaldi archive.
    `channel` counts from 0; None leaves it to the rule for stereo. An `end` of None is the end.
    `degradation` says what is done to the samples as they are read, such as adding noise.
    """

    location: str
    is_command: bool = False
    channel: int | None = None
    start: float = 0.0
    end: float | None = None
    degradation: str = ""


def split_offset(location: str) -> tuple[str, int | None]:
    """The file that a location names, and the offset in it if it is an archive's entry."""
    path, _, offset = location.rpartition(":")
    is_entry = path and offset.isdecimal() and len(offset) < 19
    return (path, int(offset)) if is_entry and not os.path.lexists(location) else (location, None)
