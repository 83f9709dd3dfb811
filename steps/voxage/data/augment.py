"""Degraded copies of a bounded sample of examples. No audio is written: it is degraded as read."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from voxage.audio.degradation import CONDITIONS, condition_degradation, draw_degradation
from voxage.base.console import say
from voxage.base.dry_run import before_work
from voxage.base.errors import VoxageError
from voxage.base.fingerprint import fingerprint
from voxage.data.datadir import read_data_dir
from voxage.data.edits import MADE_FROM, is_made_from, write_files
from voxage.data.examples import group_examples
from voxage.data.ids import is_whole
from voxage.data.release import walk_files
from voxage.data.settings import CorpusConfig
from voxage.data.utterance import Source, Utterance
from voxage.data.writer import data_dir_files, recording_seconds
from voxage.features.store import file_stamps

KIND = "degraded data"

Example = list[Utterance]


def augment(data: Path, out: Path, config: CorpusConfig, *, for_testing: bool) -> None:
    """Write copies of `data`'s examples to `out`, with no labels: those stay the originals'."""
    settings = config.augmentation
    if not settings.enabled:
        write_files(data_dir_files(out, []) | {out / MADE_FROM: None}, KIND)
        return
    originals = [u for u in read_data_dir(data, need_ages=False) if not u.source.degradation]
    noises = [] if for_testing else _recordings(settings.noises, "noises")
    rooms = [] if for_testing else _recordings(settings.impulse_responses, "impulse_responses")
    files = {Source(u.source.location, u.source.is_command) for u in originals}
    files |= {Source(str(path)) for path in noises + rooms}
    # Labels are not part of this, so an edited age leaves the copies as they are.
    made_from = fingerprint(
        [for_testing, config.seed, config.data.example, settings],
        [(u.id, u.speaker, u.recording, repr(u.source)) for u in originals],
        sorted((source.location, file_stamps(source)) for source in files),
    )
    if is_made_from(out, made_from):
        say(f"{out} is up to date")
        return
    before_work(f"{out} is missing, or {data} or the augmentation settings have changed")

    def degradations(example: Example, number: int) -> dict[str, str]:
        seed = _hashed(config.seed, example[0].id, number)
        if for_testing:
            return {name: condition_degradation(name, seed % 2**32) for name in CONDITIONS}
        rng = np.random.default_rng(seed)
        return {"copy": draw_degradation(rng, noises, rooms, settings.telephone)}

    copies: list[Utterance] = []
    made: Counter[str] = Counter()
    for example, number in _sample(originals, config, 1 if for_testing else settings.copies):
        made[speaker := example[0].speaker] += 1
        for name, degradation in degradations(example, number).items():
            copies += [_copy(u, f"{name}{made[speaker]}", degradation) for u in example]
    if not copies:
        raise VoxageError(f"{data} has no readable recording that is not degraded already.")
    if len({u.original for u in copies}) == len({u.recording for u in copies}) and all(
        is_whole(u.source) for u in copies
    ):
        copies = [replace(u, recording=u.id) for u in copies]
    write_files(data_dir_files(out, copies) | {out / MADE_FROM: made_from.encode()}, KIND)
    each = f" in each of {', '.join(CONDITIONS)}" if for_testing else ""
    say(f"{out}: {made.total()} degraded examples of {len(made)} speakers{each}")


def _sample(
    utterances: Sequence[Utterance], config: CorpusConfig, copies: int
) -> Iterator[tuple[Example, int]]:
    """Yield examples with their copy's number, a speaker at a time, until a limit is reached."""
    settings, seed = config.augmentation, config.seed
    by_speaker = defaultdict(list)
    examples = group_examples(utterances, config.data.example).values()
    for example in sorted(examples, key=lambda example: _hashed(seed, example[0].id)):
        by_speaker[example[0].speaker].append(example)
    speakers = sorted(by_speaker, key=lambda speaker: _hashed(seed, speaker))
    in_turn = list(filter(None, chain(*zip_longest(*(by_speaker[each] for each in speakers)))))

    length_of = cache(lambda *recording: recording_seconds(Source(*recording)))
    count, seconds = 0, 0.0
    for number in range(copies):
        for example in in_turn:
            kept, length = _shortened(example, settings.max_example_seconds, length_of)
            seconds += length
            if count == settings.max_examples or (count and seconds > 3600 * settings.max_hours):
                return
            if kept:
                count += 1
                yield kept, number


def _shortened(
    example: Example, most_seconds: float, length_of: Callable[[str, bool], float]
) -> tuple[Example, float]:
    """The first `most_seconds` of an example's readable audio, and how long that is."""
    kept: Example = []
    seconds = 0.0
    for u in example:
        source, room = u.source, most_seconds - seconds
        length = (source.end or length_of(source.location, source.is_command)) - source.start
        if room < length < math.inf:
            cut = replace(u, source=replace(source, end=round(source.start + room, 3)))
            return ([*kept, cut], most_seconds) if room >= 1 else (kept, seconds)
        if 0 < length < math.inf:
            kept.append(u)
            seconds += length
    return kept, seconds


def _copy(u: Utterance, mark: str, degradation: str) -> Utterance:
    source = replace(u.source, degradation=degradation)
    return Utterance(
        f"{u.id}-{mark}", u.speaker, u.recording, source, corpus=u.corpus, original=u.id
    )


def _hashed(*parts: object) -> int:
    """A random number that depends on nothing else in the directory."""
    return int(fingerprint(*parts), 16)


def _recordings(names: Sequence[str], setting: str) -> list[Path]:
    found = []
    for path in (Path(name).expanduser().absolute() for name in names):
        from voxage.audio.files import AUDIO_SUFFIXES

        inside = [each for each in walk_files(path) if each.suffix.lower() in AUDIO_SUFFIXES]
        if not inside and not path.is_file():
            raise VoxageError(
                f"augmentation.{setting} names {path}, which is neither a recording nor a folder "
                "with some in it. Give its whole path."
            )
        found += inside or [path]
    return found
