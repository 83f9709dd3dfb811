"""What a preparer returns."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from voxage.data.disjoint import check_disjoint
from voxage.data.utterance import Utterance


@dataclass
class Corpus:
    """A corpus as its release describes it. Ids may be any text, and need no speaker prefix.

    Attributes
    ----------
    utterances
        All that have audio. Those with no age are counted and left out later.
    test_speakers
        The official split. None asks for a seeded one.
    dropped
        What the preparer left out. A reason names its unit: "rows with no recording".
    notes
        Sentences for the terminal and the report.
    label_files, settings
        The files and the dotted config keys that the preparer read. A change makes the data stale.
    synthetic
        Whether the voices are generated. Every output then says so.
    draw_sets
        Whether to draw `data.set_sizes`, as suits a corpus that is too large to use whole.
    title
        What results call the corpus, if the preparer's name does not say which one it is.
    """

    utterances: list[Utterance]
    test_speakers: set[str] | None = None
    dropped: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    label_files: Sequence[Path] = ()
    settings: Sequence[str] = ()
    synthetic: bool = False
    draw_sets: bool = False
    title: str = ""

    @classmethod
    def from_split(cls, train: list[Utterance], test: list[Utterance], **details: Any) -> Self:
        """Keep an official split, or refuse it if the sets share a speaker or audio."""
        check_disjoint({"train": train, "test": test})
        return cls(train + test, {utterance.speaker for utterance in test}, **details)
