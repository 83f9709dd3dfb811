"""An utterance, and where its audio is."""

from dataclasses import dataclass
from typing import Literal, get_args

Gender = Literal["f", "m"]
GENDERS: tuple[Gender, ...] = get_args(Gender)


@dataclass(frozen=True, slots=True)
class Source:
    """A stretch of one channel of a recording.

    `location` is an absolute path or, if `is_command`, a shell command from a user's wav.scp.
    `channel` counts from 0; None leaves it to the rule for stereo. An `end` of None is the end.
    """

    location: str
    is_command: bool = False
    channel: int | None = None
    start: float = 0.0
    end: float | None = None


@dataclass(frozen=True, slots=True)
class Utterance:
    """One speaker's speech in a source. `age` is in years."""

    id: str
    speaker: str
    recording: str
    source: Source
    age: float | None = None
    gender: Gender | None = None
    text: str | None = None
