"""Everything that is needed to go from audio to an age. It holds no ids, paths or dates."""

from dataclasses import dataclass

from voxage.backend.system import System
from voxage.data.groups import AgeGroups
from voxage.embedding import Embedding


@dataclass(frozen=True)
class Training:
    """What the model was trained on."""

    synthetic: bool
    speakers: int
    examples: int
    youngest: float
    oldest: float

    def __str__(self) -> str:
        voices = "synthetic voices, " if self.synthetic else ""
        return f"{voices}ages {round(self.youngest, 1):g} to {round(self.oldest, 1):g}"


@dataclass(frozen=True)
class Model:
    """`embeddings` has one entry for each branch of `system`."""

    embeddings: list[Embedding]
    system: System
    groups: AgeGroups
    training: Training
