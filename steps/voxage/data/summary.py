"""A set of utterances in one line."""

from collections import Counter
from collections.abc import Sequence

from voxage.data.utterance import Utterance


def describe(utterances: Sequence[Utterance]) -> str:
    """Such as "1160 utterances of 58 speakers (27 f, 31 m), aged 6 to 15"."""
    genders = Counter({u.speaker: u.gender for u in utterances}.values())
    line = f"{len(utterances)} utterances of {genders.total()} speakers"
    if genders["f"] or genders["m"]:
        line += f" ({genders['f']} f, {genders['m']} m)"
    if ages := {u.age for u in utterances if u.age is not None}:
        line += f", aged {min(ages):.3g} to {max(ages):.3g}"
    return line
