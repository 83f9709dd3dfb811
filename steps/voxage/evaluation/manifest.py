"""What was run: everything that evaluation and the report need besides the predictions."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Literal

from voxage.base.errors import VoxageError, suggestion
from voxage.base.ownership import is_changed, write_record
from voxage.data.examples import ExampleUnit
from voxage.data.groups import AgeGroups
from voxage.evaluation.predictions import CLEAN_CONDITIONS, WHOLE
from voxage.evaluation.results import KIND

MANIFEST_NAME = "manifest.json"
FORMAT_VERSION = 1
EXAMPLE_MEANINGS = {
    "speaker": "all the speech of one speaker at one age",
    "recording": "one speaker's side of one recording",
    "utterance": "one utterance",
}


@dataclass(frozen=True, kw_only=True)
class SetSize:
    speakers: int
    examples: int


@dataclass(frozen=True, kw_only=True)
class SystemInfo:
    """One trained system.

    `dimension` is None if the vectors are not reduced. `reference` names the system to compare it
    with. `cv_mae` (years) and `cv_eer` (0 to 1) come from cross-validation on the training set.
    `reduce_ms` and `score_ms` are per vector. `conditions` are those beside whole examples.
    `approximations` says in words where training departed from the exact method.
    """

    name: str
    variant: str = "default"
    embedders: str = "supervector"
    reducer: str = "none"
    dimension: int | None = None
    input_dimension: int | None = None
    gender_dependent: bool = False
    reference: str | None = None
    cv_mae: float | None = None
    cv_eer: float | None = None
    preferred: bool = False
    settings: str = ""
    reduce_ms: float | None = None
    score_ms: float | None = None
    conditions: list[str] = field(default_factory=list)
    approximations: list[str] = field(default_factory=list)

    @property
    def all_conditions(self) -> list[str]:
        return [WHOLE, *self.conditions]


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """An experiment.

    `corpus` names the test set, and `trained_on` the training set if that is from another corpus.
    With `nested_folds`, the predictions are those of cross-validation over the training set.
    `median_of` is the set whose median is the baseline.

    `dropped` counts what the preparer left out, by reason, and `skipped_recordings` the bad
    recordings, by set. `setup` holds (label, text) pairs, and `skipped_cells` (system, reason).
    """

    corpus: str
    synthetic: bool
    group_edges: list[float]
    whole_years: bool
    systems: list[SystemInfo]
    sets: dict[str, SetSize] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    dropped: dict[str, int] = field(default_factory=dict)
    skipped_recordings: dict[str, int] = field(default_factory=dict)
    setup: list[tuple[str, str]] = field(default_factory=list)
    skipped_cells: list[tuple[str, str]] = field(default_factory=list)
    example: ExampleUnit = "speaker"
    trained_on: str = ""
    nested_folds: int = 0
    median_of: Literal["training", "test"] = "training"
    fingerprint: str = ""

    @property
    def groups(self) -> AgeGroups:
        return AgeGroups(self.group_edges, self.whole_years)

    @property
    def preferred(self) -> SystemInfo:
        """The system that cross-validation chose, or else the first."""
        return max(self.systems, key=lambda system: system.preferred)

    @property
    def conditions(self) -> list[str]:
        return list(dict.fromkeys(name for each in self.systems for name in each.all_conditions))

    @property
    def degradations(self) -> list[str]:
        return [name for name in self.conditions if name not in CLEAN_CONDITIONS]

    def against(self, reference: str | None) -> "Manifest":
        """Compare every system with the one named, or with a reducer at its own dimension."""
        if not reference:
            return self
        named = [each for each in self.systems if each.name == reference]
        rivals = named or [each for each in self.systems if each.reducer == reference]
        if not rivals:
            known = {name for each in self.systems for name in (each.name, each.reducer)}
            raise VoxageError(
                f"The reference '{reference}' is neither a system nor a reducer of this "
                f"experiment. {suggestion(reference, known)}"
            )

        def rival_of(system: SystemInfo) -> str | None:
            level = [each for each in rivals if named or each.dimension in (None, system.dimension)]
            rival = max(level, key=lambda each: each.variant == system.variant, default=system)
            return None if rival is system else rival.name

        return replace(self, systems=[replace(s, reference=rival_of(s)) for s in self.systems])

    @property
    def corpus_label(self) -> str:
        unsaid = self.synthetic and "synthetic" not in self.corpus
        return f"{self.corpus} (synthetic)" if unsaid else self.corpus

    def write(self, path: Path) -> None:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        text = json.dumps(content, indent=2, default=lambda number: number.item())
        write_record(path, text + "\n", KIND)

    @classmethod
    def read(cls, path: Path, step: str = "score.py") -> "Manifest":
        if not path.is_file():
            raise VoxageError(f"{path} is missing. Run {step} to make it.")
        try:
            if is_changed(path, KIND):
                raise ValueError("it is damaged or has been edited")
            content = dict(json.loads(path.read_bytes()))
            if content.pop("format_version") != FORMAT_VERSION:
                raise ValueError("another format version")
            content["systems"] = [SystemInfo(**system) for system in content["systems"]]
            if not content["systems"]:
                raise ValueError("it lists no systems")
            content["sets"] = {name: SetSize(**size) for name, size in content["sets"].items()}
            for pairs in ("setup", "skipped_cells"):
                content[pairs] = [(label, text) for label, text in content[pairs]]
            return cls(**content)
        except (KeyError, TypeError, ValueError) as error:
            raise VoxageError(f"{path} cannot be read ({error}). Rerun {step}.") from None
