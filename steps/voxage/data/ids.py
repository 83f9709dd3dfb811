"""Turning any names into ids that Kaldi accepts, without two names becoming one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from voxage.data.utterance import Source, Utterance

Key = TypeVar("Key", bound=Hashable)

_UNSAFE = re.compile(r"[^\w.-]+|^-")


def with_kaldi_ids(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Rename the utterances, in order. Ids that already follow Kaldi's conventions are kept."""
    speakers = _speaker_ids({u.speaker for u in utterances})
    recordings = _unique(sorted(set(map(_recording_key, utterances))), lambda key: safe_id(key[0]))

    def prefixed(index: int) -> str:
        name, prefix = safe_id(utterances[index].id), f"{speakers[utterances[index].speaker]}-"
        return name if name.startswith(prefix) else prefix + name

    names = _unique(sorted(range(len(utterances)), key=lambda i: utterances[i].id), prefixed)
    new_ids = {u.id: names[index] for index, u in enumerate(utterances)}
    # With one whole recording for each utterance, there is no need for a segments file.
    are_whole = len(recordings) == len(utterances) and all(is_whole(u.source) for u in utterances)
    return [
        replace(
            u,
            id=names[index],
            speaker=speakers[u.speaker],
            recording=names[index] if are_whole else recordings[_recording_key(u)],
            original=u.original and (new_ids.get(u.original) or safe_id(u.original)),
        )
        for index, u in enumerate(utterances)
    ]


def in_corpus(utterances: Iterable[Utterance], corpus: str) -> list[Utterance]:
    """Start every id with the corpus's name, unless an earlier pooling has done so."""
    corpus = safe_id(corpus).replace("-", "_")
    return [
        u
        if u.corpus
        else replace(
            u,
            id=f"{corpus}_{u.id}",
            speaker=f"{corpus}_{u.speaker}",
            recording=f"{corpus}_{u.recording}",
            original=u.original and f"{corpus}_{u.original}",
            corpus=corpus,
        )
        for u in utterances
    ]


def is_whole(source: Source) -> bool:
    return source.start == 0 and source.end is None


def _recording_key(utterance: Utterance) -> tuple[str, str, int]:
    """To Kaldi, each channel of a file is a recording."""
    channel = utterance.source.channel
    return utterance.recording, utterance.source.location, -1 if channel is None else channel


def safe_id(name: str) -> str:
    if not name.isascii():
        letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
        name = unicodedata.normalize("NFC", "".join(letters))
    return _UNSAFE.sub("_", name) or "_"


def _speaker_ids(speakers: set[str]) -> dict[str, str]:
    # Names that are already safe have the first claim to themselves.
    ordered = sorted(speakers, key=lambda name: (safe_id(name) != name, name))
    ids = _unique(ordered, safe_id)
    # The utterances of "a" and "a-b" would interleave, and Kaldi needs them in speaker order.
    taken = set(ids.values())
    if any(name[: dash.start()] in taken for name in taken for dash in re.finditer("-", name)):
        return _unique(ordered, lambda name: safe_id(name).replace("-", "_"))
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
