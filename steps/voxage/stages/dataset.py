"""A data directory as examples, and those examples joined to their stored features."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from voxage.backend.labels import Labels
from voxage.base.errors import VoxageError, listing
from voxage.base.fingerprint import fingerprint
from voxage.data.datadir import read_data_dir
from voxage.data.examples import group_examples
from voxage.data.settings import DataSettings
from voxage.data.utterance import Source, Utterance
from voxage.features.store import Entry, read_index, source_keys
from voxage.stages.stale import StaleError
from voxage.tasks.clips import Clip

Examples = dict[str, list[Utterance]]

NO_SPEECH = "it holds no speech; check its times"
SKIP_HINT = "Fix or remove them, or leave them out with --set data.skip_bad_recordings=true."


@dataclass(frozen=True)
class Featured:
    """The usable clips of each example, and a line for each recording that is not usable."""

    examples: dict[str, list[Clip]]
    problems: list[str]


class Dataset:
    def __init__(
        self, path: Path, settings: DataSettings, examples: Examples | None = None
    ) -> None:
        if not path.is_dir():
            raise StaleError(1, f"There is no data directory {path}")
        self.path, self.settings = path, settings
        self.examples = examples or group_examples(
            read_data_dir(path, need_ages=False), settings.example
        )
        self.utterances = [utterance for each in self.examples.values() for utterance in each]
        self._featured: dict[Path, Featured] = {}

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
            speakers=np.array([group[0].speaker for group in members], dtype=str),
            genders=np.array([group[0].gender or "" for group in members], dtype=str),
        )

    def featured(self, folder: Path) -> Featured:
        """Join to one front end's features. Bad recordings are an error unless they are skipped."""
        if folder not in self._featured:
            self._featured[folder] = self.joined_to(read_index(folder), folder)
        featured = self._featured[folder]
        refuse_bad_recordings(featured.problems, self.settings)
        if not featured.examples:
            raise VoxageError(listing(f"No recording in {self.path} is usable:", featured.problems))
        return featured

    def joined_to(self, index: dict[str, Entry], folder: Path) -> Featured:
        examples, problems = {}, defaultdict(list)
        for name, utterances in self.examples.items():
            clips = [self._clip(utterance, index, folder) for utterance in utterances]
            has_speech = any(clip.entry.speech_frames for clip in clips)
            for clip in clips:
                if clip.entry.problem or not has_speech:
                    problems[clip.source.location, clip.entry.problem or NO_SPEECH].append(clip.id)
            if has_speech:
                examples[name] = [clip for clip in clips if clip.entry.speech_frames]
        lines = [
            f"{location} ({ids[0]}{f' and {len(ids) - 1} more' if ids[1:] else ''}): {problem}"
            for (location, problem), ids in problems.items()
        ]
        return Featured(examples, lines)

    def _clip(self, utterance: Utterance, index: dict[str, Entry], folder: Path) -> Clip:
        entry = index.get(self.keys[utterance.source])
        if entry is None:
            cause = "is new or has changed" if index else "has none with these settings"
            raise StaleError(2, f"{folder} lacks features: {utterance.source.location} {cause}")
        return Clip(utterance.id, utterance.recording, utterance.source, entry)


def refuse_bad_recordings(problems: Iterable[str], settings: DataSettings) -> None:
    if (lines := list(problems)) and not settings.skip_bad_recordings:
        count = "1 recording" if len(lines) == 1 else f"{len(lines)} recordings"
        raise VoxageError(listing(f"{count} cannot be used:", lines, SKIP_HINT))
