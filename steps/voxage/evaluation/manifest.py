"""What was run: everything that evaluation and the report need besides the predictions."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path

from voxage.base.atomic import write_text
from voxage.base.errors import VoxageError
from voxage.data.groups import AgeGroups
from voxage.evaluation.predictions import CONDITIONS, WHOLE

MANIFEST_NAME = "manifest.json"
FORMAT_VERSION = 1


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
    """

    name: str
    variant: str = "default"
    embedders: str = "supervector"
    reducer: str = "none"
    dimension: int | None = None
    input_dimension: int
    gender_dependent: bool = False
    reference: str | None = None
    cv_mae: float | None = None
    cv_eer: float | None = None
    preferred: bool = False
    settings: str = ""
    reduce_ms: float | None = None
    score_ms: float | None = None
    conditions: list[str] = field(default_factory=list)

    @property
    def all_conditions(self) -> list[str]:
        return [name for name in CONDITIONS if name == WHOLE or name in self.conditions]


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """An experiment.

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
    fingerprint: str = ""

    @property
    def groups(self) -> AgeGroups:
        return AgeGroups(self.group_edges, self.whole_years)

    @property
    def preferred(self) -> SystemInfo:
        """The system that cross-validation chose, or else the first."""
        return max(self.systems, key=lambda system: system.preferred)

    @property
    def corpus_label(self) -> str:
        unsaid = self.synthetic and "synthetic" not in self.corpus
        return f"{self.corpus} (synthetic)" if unsaid else self.corpus

    def write(self, path: Path) -> None:
        content = {"format_version": FORMAT_VERSION, **asdict(self)}
        text = json.dumps(content, indent=2, default=lambda number: number.item())
        write_text(path, text + "\n")

    @classmethod
    def read(cls, path: Path) -> "Manifest":
        if not path.is_file():
            raise VoxageError(f"{path} is missing. Run stage 6 (score.py) to make it.")
        try:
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
            raise VoxageError(f"{path} cannot be read ({error}). Rerun stage 6.") from None
