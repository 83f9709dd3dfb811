"""A labelled table or data directory, as a test set for a model that was trained elsewhere."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

from voxage.base.errors import VoxageError
from voxage.data.corpus_info import info_of
from voxage.data.datadir import read_data_dir
from voxage.data.disjoint import heard_speakers
from voxage.data.settings import DataSettings
from voxage.data.utterance import Utterance


@dataclass(frozen=True)
class LabelledSet:
    """`dropped` counts what was left out, by reason."""

    name: str
    utterances: list[Utterance]
    synthetic: bool = False
    notes: list[str] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    @classmethod
    def read(cls, path: Path, settings: DataSettings) -> "LabelledSet":
        found = cls._read_directory(path) if path.is_dir() else cls._read_table(path, settings)
        labelled = [each for each in found.utterances if each.age is not None]
        if not labelled:
            raise VoxageError(f"{path} gives no ages to compare with. Use `voxage predict` on it.")
        unlabelled = Counter({"utterances with no age": len(found.utterances) - len(labelled)})
        return replace(found, utterances=labelled, dropped=found.dropped + unlabelled)

    @classmethod
    def _read_directory(cls, path: Path) -> "LabelledSet":
        utterances, info = read_data_dir(path), info_of(path)
        if info is None:
            return cls(path.resolve().name, utterances)
        return cls(info.name, utterances, info.synthetic, info.notes)

    @classmethod
    def _read_table(cls, path: Path, settings: DataSettings) -> "LabelledSet":
        from voxage.data.table import read_table_corpus

        corpus = read_table_corpus(path, settings)
        return cls(path.stem, corpus.utterances, corpus.synthetic, corpus.notes, corpus.dropped)

    def unheard_by(self, training: Path) -> "LabelledSet":
        """Leave out the speakers who have audio in the data directory that trained the model."""
        heard = heard_speakers(self.utterances, read_data_dir(training, need_ages=False))
        kept = [each for each in self.utterances if each.speaker not in heard]
        if not kept:
            raise VoxageError(
                f"Every speaker of {self.name} is in {training}, which trained the model, so the "
                "error would look smaller than it is. Evaluate on other speakers."
            )
        dropped = self.dropped + Counter({"speakers who trained the model": len(heard)})
        return replace(self, utterances=kept, dropped=dropped)
