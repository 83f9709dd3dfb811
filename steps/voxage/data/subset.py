"""Taking part of a data directory."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from voxage.base.console import say
from voxage.base.errors import VoxageError, listing
from voxage.base.fingerprint import fingerprint
from voxage.data.corpus_info import INFO_FILE, format_corpus_info, info_of
from voxage.data.datadir import read_data_dir
from voxage.data.edits import write_files
from voxage.data.summary import describe
from voxage.data.text import read_text
from voxage.data.utterance import Utterance
from voxage.data.writer import data_dir_files


def subset(
    data: Path,
    out: Path,
    *,
    speakers: Path | None = None,
    without_speakers: Path | None = None,
    age_range: Sequence[float] | None = None,
    per_speaker: int | None = None,
    seed: int = 0,
) -> None:
    """Write the utterances that meet every condition, under the ids that they have."""
    if out.resolve() == data.resolve():
        raise VoxageError(f"{out} is both the input and the output. Write somewhere else.")
    utterances = read_data_dir(data, need_ages=False)
    known = {u.speaker for u in utterances}
    wanted = _listed(speakers, known, data) if speakers else known
    if without_speakers:
        wanted = wanted - _listed(without_speakers, known, data)
    kept = [u for u in utterances if u.speaker in wanted]
    if age_range:
        kept = [u for u in kept if _is_within(u, *age_range)]
    if per_speaker is not None:
        kept = _capped(kept, per_speaker, seed)
    if not kept:
        raise VoxageError(f"nothing in {data} meets the conditions. It has {describe(utterances)}.")

    info = info_of(data)
    own = format_corpus_info(replace(info, settings={}, label_files={})) if info else None
    write_files(data_dir_files(out, kept) | {out / INFO_FILE: own}, "subset of data")
    say(f"{out}: {describe(kept)}; left out {len(utterances) - len(kept)} utterances")


def _listed(path: Path, known: Collection[str], data: Path) -> set[str]:
    """The first word of each line, so that spk2utt or spk2gender will do."""
    listed = {words[0] for words in map(str.split, read_text(path).splitlines()) if words}
    if unknown := sorted(listed.difference(known)):
        heading = f"{path} names speakers who are not in {data}, whose ids are like {min(known)}:"
        raise VoxageError(listing(heading, unknown[:20], "Correct or remove these lines."))
    return listed


def _is_within(u: Utterance, low: float, high: float) -> bool:
    """An age that is a range has to lie inside as a whole."""
    if u.age_range:
        return low <= u.age_range[0] and u.age_range[1] <= high
    return u.age is not None and low <= u.age < high


def _capped(utterances: Sequence[Utterance], most: int, seed: int) -> list[Utterance]:
    taken: Counter[str] = Counter()
    kept = []
    for u in sorted(utterances, key=lambda u: fingerprint(seed, u.id)):
        taken[u.speaker] += 1
        if taken[u.speaker] <= most:
            kept.append(u)
    return kept
