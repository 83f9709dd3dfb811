"""Where a stretch of audio is."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Source:
    """A stretch of one channel of a recording.

    `location` is an absolute path or, if `is_command`, a shell command from a user's wav.scp.
    `channel` counts from 0; None leaves it to the rule for stereo. An `end` of None is the end.
    `degradation` says what is done to the samples as they are read, such as adding noise.
    """

    location: str
    is_command: bool = False
    channel: int | None = None
    start: float = 0.0
    end: float | None = None
    degradation: str = ""
