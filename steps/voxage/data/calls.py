"""What LDC's telephone corpora share: two-channel calls, and time marks for each side."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from voxage.data.utterance import Gender, Source, Utterance

# No turn lasts this long, so such a mark is a slip, like the one in Fisher's call 11487.
MAX_TURN_SECONDS = 120
_NOT_WORDS = re.compile(r"\[[^]]*\]|\W")

# Start, end and text.
Turn = tuple[float, float, str]


@dataclass(frozen=True)
class CallSide:
    call: str
    side: str  # A or B
    audio: Path
    speaker: str
    age: float
    gender: Gender


def side_utterances(
    side: CallSide, turns: Sequence[Turn] | None, dropped: Counter[str]
) -> list[Utterance]:
    """Return one utterance for each turn with words, or the whole side if `turns` is None."""
    from voxage.audio.files import stated_seconds

    recording, location = f"{side.call}-{side.side}", str(side.audio)

    def utterance(suffix: str, start: float, end: float | None, text: str | None) -> Utterance:
        source = Source(location, False, "AB".index(side.side), start, end)
        name = f"{side.speaker}-{recording}{suffix}"
        return Utterance(name, side.speaker, recording, source, side.age, side.gender, text)

    if turns is None:
        return [utterance("", 0.0, None, None)]
    length = stated_seconds(side.audio)
    utterances = []
    for number, (start, end, text) in enumerate(turns):
        if not 0 < end - start <= MAX_TURN_SECONDS or start >= length:
            dropped["turns with a wrong time mark"] += 1
        elif _NOT_WORDS.sub("", text):
            utterances.append(utterance(f"-{number:04d}", start, min(end, length), text))
    dropped["call sides with no words in their transcript"] += not utterances
    return utterances
