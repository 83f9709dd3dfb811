"""split.json: the side that each speaker was given, so that a growing corpus moves nobody."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from voxage.base.errors import VoxageError
from voxage.data.corpus_info import read_corpus_info, setting_values
from voxage.data.datadir import read_data_dir
from voxage.data.kaldi_files import read_pairs
from voxage.data.utterance import Source, Utterance

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

SPLIT_FILE = "split.json"
# To change one of these is to ask for another split.
KEYS = ("seed", "data.test_fraction")
SIDES = {"test": True, "train": False}


@dataclass
class KeptSplit:
    """`is_test` also remembers the speakers who have left the corpus, since they may return."""

    root: Path
    corpus: str
    config: "CorpusConfig"
    is_test: dict[str, bool] = field(default_factory=dict)
    # voxage 0.1 split by id, and may have put nearly every voice on both sides.
    is_by_voice: bool = True

    @classmethod
    def find(
        cls,
        root: Path,
        data: Path,
        corpus: str,
        config: "CorpusConfig",
        utterances: Sequence[Utterance],
    ) -> Self:
        """The split to keep in `root`, which is `data` or, for a pooled corpus, lies below it.

        Pooling moves a corpus between those places, so in the others it is known by its audio.
        """
        for place in dict.fromkeys([data, root, *sorted(data.glob("corpora/*"))]):
            split = cls._read(place, corpus, config)
            if split and (place == root or any(u.source in split._speakers for u in utterances)):
                return split
        return cls(root, corpus, config)

    @classmethod
    def _read(cls, root: Path, corpus: str, config: "CorpusConfig") -> Self | None:
        """The split in `root`, if it is of this corpus and was drawn with these settings."""
        path = root / SPLIT_FILE
        if path.is_file():
            try:
                record = json.loads(path.read_bytes())
                name, settings = record["corpus"], dict(record["settings"])
                is_test = {speaker: SIDES[side] for side in SIDES for speaker in record[side]}
            except (ValueError, TypeError, KeyError):
                raise VoxageError(
                    f"{path} is damaged. Delete it; the sets show the split."
                ) from None
        elif info := read_corpus_info(root):
            name, settings = info.preparer, info.settings
            lists = {side: read_pairs(root / side / "utt2spk", str, []) for side in SIDES}
            is_test = {speaker: SIDES[side] for side in SIDES for speaker in lists[side].values()}
        else:
            return None
        now = setting_values(config, KEYS)
        if name != corpus or any(settings.get(key, now[key]) != now[key] for key in KEYS):
            return None
        return cls(root, corpus, config, is_test, path.is_file())

    @cached_property
    def _speakers(self) -> dict[Source, str]:
        """Who spoke each stretch of audio, as the sets have it."""
        speakers: dict[Source, str] = {}
        for side in SIDES if self.is_test else ():
            with suppress(VoxageError):
                listed = read_data_dir(self.root / side, need_ages=False)
                speakers |= {u.source: u.speaker for u in listed if u.speaker in self.is_test}
        return speakers

    def sides(self, utterances: Sequence[Utterance], voices: Mapping[str, str]) -> dict[str, bool]:
        """Whether each voice that has a side is tested. One that was ever trained on is not.

        A speaker is known by the audio first, since ids can be changed.
        """
        earlier = self._speakers
        known = {(u.speaker, earlier[u.source]) for u in utterances if u.source in earlier}
        by_id = (voices.keys() & self.is_test.keys()) - {speaker for speaker, _ in known}
        sides = defaultdict(set)
        for speaker, earlier_id in known | {(speaker, speaker) for speaker in by_id}:
            sides[voices[speaker]].add(self.is_test[earlier_id])
        return {v: all(each) for v, each in sides.items() if self.is_by_voice or len(each) == 1}

    def text(self, train: Sequence[Utterance], test: Sequence[Utterance]) -> bytes:
        is_test = self.is_test | {u.speaker: False for u in train} | {u.speaker: True for u in test}
        sides = {side: sorted(s for s in is_test if is_test[s] == SIDES[side]) for side in SIDES}
        record = {"corpus": self.corpus, "settings": setting_values(self.config, KEYS), **sides}
        return (json.dumps(record, indent=2) + "\n").encode()
