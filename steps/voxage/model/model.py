"""Everything that is needed to go from audio to an age. It holds no ids, paths or dates."""

from dataclasses import dataclass

from voxage.backend.system import System
from voxage.base.records import stored
from voxage.data.groups import AgeGroups
from voxage.embed.extractor import Extractor


@stored("training", format_1="Training")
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


@stored("model", format_1="Model", embeddings="extractors")
@dataclass(frozen=True)
class Model:
    """`extractors` has one entry for each branch of `system`."""

    extractors: list[Extractor]
    system: System
    groups: AgeGroups
    training: Training
