"""An utterance and its labels."""

from dataclasses import dataclass
from typing import Literal, get_args

from voxage.audio.source import Source as Source

Gender = Literal["f", "m"]
GENDERS: tuple[Gender, ...] = get_args(Gender)


@dataclass(frozen=True, slots=True)
class Utterance:
    """One speaker's speech in a source.

    `age` is in years. Where only a range is known, `age_range` is its lowest age and the first age
    past it, and `age` stands in for it. `corpus` is set once corpora are pooled. A degraded or
    perturbed copy names the utterance that it was made from as its `original`.
    """

    id: str
    speaker: str
    recording: str
    source: Source
    age: float | None = None
    gender: Gender | None = None
    text: str | None = None
    age_range: tuple[float, float] | None = None
    corpus: str = ""
    original: str | None = None
