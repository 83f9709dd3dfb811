"""Turning any names into ids that Kaldi accepts, without two names becoming one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from voxage.data.datadir import is_whole_file
from voxage.data.utterance import Utterance

Key = TypeVar("Key", bound=Hashable)

_UNSAFE = re.compile(r"[^\w.-]+|^-")


def with_kaldi_ids(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Rename the utterances, in order. Ids that already follow Kaldi's conventions are kept."""
    speakers = _speaker_ids({u.speaker for u in utterances})
    recording_uses = Counter((u.recording, u.source.location) for u in utterances)
    recordings = _unique(sorted(recording_uses), lambda key: _safe(key[0]))

    def prefixed(index: int) -> str:
        name, prefix = _safe(utterances[index].id), f"{speakers[utterances[index].speaker]}-"
        return name if name.startswith(prefix) else prefix + name

    names = _unique(sorted(range(len(utterances)), key=lambda i: utterances[i].id), prefixed)
    # With one whole file for each utterance, there is no need for a segments file.
    are_whole_files = len(recordings) == len(utterances) and all(
        is_whole_file(u.source) for u in utterances
    )
    return [
        Utterance(
            names[index],
            speakers[u.speaker],
            names[index] if are_whole_files else recordings[u.recording, u.source.location],
            u.source,
            u.age,
            u.gender,
            u.text,
        )
        for index, u in enumerate(utterances)
    ]


def _safe(name: str) -> str:
    if not name.isascii():
        letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
        name = unicodedata.normalize("NFC", "".join(letters))
    return _UNSAFE.sub("_", name) or "_"


def _speaker_ids(speakers: set[str]) -> dict[str, str]:
    # Names that are already safe have the first claim to themselves.
    ordered = sorted(speakers, key=lambda name: (_safe(name) != name, name))
    ids = _unique(ordered, _safe)
    # The utterances of "a" and "a-b" would interleave, and Kaldi needs them in speaker order.
    taken = set(ids.values())
    if any(name[: dash.start()] in taken for name in taken for dash in re.finditer("-", name)):
        return _unique(ordered, lambda name: _safe(name).replace("-", "_"))
    return ids


def _unique(keys: Iterable[Key], name_of: Callable[[Key], str]) -> dict[Key, str]:
    """Name each key, numbering the later ones among those that want the same name."""
    wanted = {key: name_of(key) for key in keys}
    taken = set(wanted.values())
    if len(taken) == len(wanted):
        return wanted
    uses: Counter[str] = Counter()
    for key, name in wanted.items():
        uses[name] += 1
        if uses[name] > 1:
            while f"{name}_{uses[name]}" in taken:
                uses[name] += 1
            wanted[key] = f"{name}_{uses[name]}"
            taken.add(wanted[key])
    return wanted
