"""A data directory as examples, and those examples joined to their stored features."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from voxage.audio.reader import AudioFiles
from voxage.backend.labels import Labels
from voxage.base.dry_run import StaleError
from voxage.base.errors import VoxageError, listing
from voxage.base.fingerprint import fingerprint
from voxage.data.datadir import read_data_dir
from voxage.data.examples import group_examples
from voxage.data.same_voice import voices_of
from voxage.data.settings import DataSettings
from voxage.data.utterance import Source, Utterance
from voxage.embed.segments import Segment
from voxage.features.settings import FeatureSettings
from voxage.features.store import Entry, FeatureReader, front_end_name, read_index, source_keys

Examples = dict[str, list[Utterance]]

NO_SPEECH = "it holds no speech; check its times"
SKIP_HINT = "Fix or remove them, or leave them out with --set data.skip_bad_recordings=true."


class StoredUtterance(NamedTuple):
    """An utterance, its audio and its features."""

    id: str
    recording: str
    source: Source
    entry: Entry


class SegmentReader(ExitStack):
    """Reads stored features, with their audio at hand."""

    def __init__(self, sample_rate: int) -> None:
        super().__init__()
        self._features = self.enter_context(FeatureReader())
        self._files = self.enter_context(AudioFiles(sample_rate))

    def read(self, utterances: Sequence[StoredUtterance]) -> list[Segment]:
        return [
            Segment(
                each.recording, self._features.read(each.entry), self._files.reader(each.source)
            )
            for each in utterances
        ]


@dataclass(frozen=True)
class FeatureSet:
    """The usable utterances of each example, and a line for each recording that is not usable."""

    examples: dict[str, list[StoredUtterance]]
    problems: list[str]


class Dataset:
    def __init__(
        self,
        path: Path,
        settings: DataSettings,
        examples: Examples | None = None,
        *,
        need_audio: bool = True,
    ) -> None:
        if not path.is_dir():
            raise StaleError(f"There is no data directory {path}", "the corpus's preparer")
        self.path, self.settings = path, settings
        self.examples = examples or group_examples(
            read_data_dir(path, need_ages=False, need_audio=need_audio), settings.example
        )
        self.utterances = [utterance for each in self.examples.values() for utterance in each]
        self._feature_sets: dict[Path, FeatureSet] = {}

    def subset(self, names: Iterable[str]) -> "Dataset":
        return Dataset(self.path, self.settings, {str(name): self.examples[name] for name in names})

    @cached_property
    def keys(self) -> dict[Source, str]:
        return source_keys(utterance.source for utterance in self.utterances)

    @cached_property
    def audio_fingerprint(self) -> str:
        """Changes with the audio and its grouping into examples, but not with the labels."""
        return fingerprint(
            [
                (name, [(each.id, each.recording, self.keys[each.source]) for each in utterances])
                for name, utterances in self.examples.items()
            ]
        )

    @property
    def is_degraded(self) -> bool:
        return all(utterance.source.degradation for utterance in self.utterances)

    @cached_property
    def voices(self) -> dict[str, str]:
        """Folds go by these, since one person can have several speaker ids."""
        return voices_of(self.utterances)

    def labels(self, names: Sequence[str]) -> Labels:
        """The labels of the named examples."""
        members = [self.examples[name] for name in names]
        if unlabelled := [each.id for group in members for each in group if each.age is None]:
            raise VoxageError(
                f"{self.path} gives no age for {len(unlabelled)} utterances, such as"
                f" {unlabelled[0]}. Add them to utt2age or spk2age."
            )
        return Labels(
            ages=np.array([group[0].age for group in members], dtype=float),
            speakers=np.array([self.voices[group[0].speaker] for group in members], dtype=str),
            genders=np.array([group[0].gender or "" for group in members], dtype=str),
            ranges=np.array([group[0].age_range or (np.nan, np.nan) for group in members], float),
        )

    def feature_set(self, features: Path, settings: FeatureSettings) -> FeatureSet:
        """Join to one front end's features. Bad recordings are an error unless they are skipped."""
        folder = features / front_end_name(settings)
        if folder not in self._feature_sets:
            self._feature_sets[folder] = self.joined_to(read_index(folder), folder)
        found = self._feature_sets[folder]
        refuse_bad_recordings(found.problems, self.settings)
        if not found.examples:
            raise VoxageError(listing(f"No recording in {self.path} is usable:", found.problems))
        return found

    def joined_to(self, index: dict[str, Entry], folder: Path) -> FeatureSet:
        examples, problems = {}, defaultdict(list)
        for name, utterances in self.examples.items():
            stored = [self._stored(utterance, index, folder) for utterance in utterances]
            has_speech = any(each.entry.speech_frames for each in stored)
            for each in stored:
                # A copy may well drown in its noise, which is no fault of the recording.
                if (each.entry.problem or not has_speech) and not each.source.degradation:
                    problems[each.source.location, each.entry.problem or NO_SPEECH].append(each.id)
            if has_speech:
                examples[name] = [each for each in stored if each.entry.speech_frames]
        lines = [
            f"{location} ({ids[0]}{f' and {len(ids) - 1} more' if ids[1:] else ''}): {problem}"
            for (location, problem), ids in problems.items()
        ]
        return FeatureSet(examples, lines)

    def _stored(
        self, utterance: Utterance, index: dict[str, Entry], folder: Path
    ) -> StoredUtterance:
        entry = index.get(self.keys[utterance.source])
        if entry is None:
            cause = "is new or has changed" if index else "has none with these settings"
            raise StaleError(
                f"{folder} lacks features: {utterance.source.location} {cause}", "make_mfcc.py"
            )
        return StoredUtterance(utterance.id, utterance.recording, utterance.source, entry)


def refuse_bad_recordings(problems: Iterable[str], settings: DataSettings) -> None:
    if (lines := list(problems)) and not settings.skip_bad_recordings:
        count = "1 recording" if len(lines) == 1 else f"{len(lines)} recordings"
        raise VoxageError(listing(f"{count} cannot be used:", lines, SKIP_HINT))
