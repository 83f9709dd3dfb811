"""Everything that is needed to go from audio to an age. It holds no ids, paths or dates."""

from dataclasses import dataclass, replace

import numpy as np

from voxage.backend.system import Estimates, System
from voxage.base.records import stored
from voxage.data.groups import AgeGroups
from voxage.embed.embeddings import Embeddings
from voxage.embed.extractor import Extractor
from voxage.model.range_check import RangeCheck


@stored("training", format_1="Training")
@dataclass(frozen=True)
class Training:
    """What the model was trained on."""

    synthetic: bool
    speakers: int
    examples: int
    youngest: float
    oldest: float
    age_percentiles: list[float] | None = None  # the 5th, 50th and 95th; format 1 had none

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
    range_check: RangeCheck | None = None

    @property
    def gives_gender(self) -> bool:
        return self.system.depends_on_gender

    @property
    def has_groups(self) -> bool:
        return self.system.has_groups

    @property
    def has_distribution(self) -> bool:
        return self.system.has_distribution

    def estimate(
        self, examples: Embeddings, genders: np.ndarray, check_range: bool = True
    ) -> Estimates:
        """`genders` (n,) holds an empty string where the gender is not known."""
        found = self.system.estimate(examples, genders)
        probabilities, groups = found.classifier_probabilities, None
        if found.distribution is not None:
            probabilities = found.distribution.between(self.groups.boundaries)
        if found.ages is not None:
            groups = self.groups.index(found.ages[:, 0])
        elif probabilities is not None:
            groups = probabilities.argmax(axis=1)
        withheld = np.full(len(examples), "")
        if check_range and self.range_check and found.misfit is not None:
            withheld = self.range_check.withheld(examples.child_score, found.misfit)
        return replace(found, probabilities=probabilities, groups=groups, withheld=withheld)
