"""Seeded, speaker-disjoint choices: a stratified split, sets of given sizes, a balanced sample."""

from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain, zip_longest

import numpy as np

from voxage.data.examples import ExampleUnit, group_examples
from voxage.data.utterance import Gender, Utterance

# A gender ("" if unknown) and an age group (-1 if unknown).
Cell = tuple[str, int]
# Speakers are drawn from runs of this many neighbours in age, so that ages match within a group.
STRATUM_SPEAKERS = 6


def cell_of(utterance: Utterance, edges: Sequence[float]) -> Cell:
    group = -1 if utterance.age is None else bisect_right(edges, utterance.age)
    return utterance.gender or "", group


def choose_test_speakers(
    utterances: Iterable[Utterance],
    edges: Sequence[float],
    fraction: float,
    seed: int,
    is_test: Mapping[str, bool],
) -> set[str]:
    """Choose `fraction` of the speakers of each gender and age, never a group's last one.

    The speakers in `is_test` have their side already, and the others make up the share.
    """
    rng = np.random.default_rng(seed)
    youngest = {u.speaker: u for u in sorted(utterances, key=lambda u: u.age or 0, reverse=True)}
    cells = defaultdict(list)
    for speaker in sorted(_shuffled(sorted(youngest), rng), key=lambda s: youngest[s].age or 0):
        cells[cell_of(youngest[speaker], edges)].append(speaker)

    chosen = {speaker for speaker in youngest if is_test.get(speaker)}
    seen = len(youngest.keys() & is_test.keys())
    for _, members in sorted(cells.items()):
        speakers = [speaker for speaker in members if speaker not in is_test]
        spare = sum(speaker not in chosen for speaker in members) - 1
        for first in range(0, len(speakers), STRATUM_SPEAKERS):
            stratum = speakers[first : first + STRATUM_SPEAKERS]
            seen += len(stratum)
            # What rounding leaves over is carried on, so the total comes out right.
            count = max(0, min(round(seen * fraction) - len(chosen), len(stratum), spare))
            chosen.update(_shuffled(stratum, rng)[:count])
            spare -= count
    return chosen


def draw_sets(
    utterances: Iterable[Utterance],
    unit: ExampleUnit,
    edges: Sequence[float],
    sizes: Mapping[Gender, Sequence[int]],
    seed: int,
    is_test: Mapping[str, bool],
) -> tuple[list[Utterance], list[Utterance]]:
    """Draw a training and a test set with `sizes[gender][group]` examples each.

    Speakers go, in random order, to the set that has fewer of their kind. So a group that is too
    small is used whole and shared evenly. Those in `is_test` come first, and keep their side.
    """
    wanted = {(g, group): size for g in sizes for group, size in enumerate(sizes[g])}
    filled: list[Counter[Cell]] = [Counter(), Counter()]
    sets: tuple[list[Utterance], list[Utterance]] = ([], [])
    speakers = _examples_by_speaker(utterances, unit, np.random.default_rng(seed))
    for examples in sorted(speakers, key=lambda examples: examples[0][0].speaker not in is_test):
        first = examples[0][0]
        own_cell = cell_of(first, edges)
        side = int(is_test.get(first.speaker, filled[1][own_cell] < filled[0][own_cell]))
        for example in examples:
            cell = cell_of(example[0], edges)
            if filled[side][cell] < wanted.get(cell, 0):  # type: ignore[arg-type]
                filled[side][cell] += 1
                sets[side].extend(example)
    return sets


def balanced_sample(
    utterances: Iterable[Utterance],
    edges: Sequence[float],
    seconds: float,
    seconds_of: Callable[[list[Utterance]], float],
    seed: int,
) -> tuple[list[Utterance], float]:
    """Take recordings until they last `seconds`, and return them with their actual length.

    The next one always comes from the gender and age group that has least so far, and from a
    speaker who has given least.
    """
    speakers = _examples_by_speaker(utterances, "recording", np.random.default_rng(seed))
    waiting: dict[Cell, deque[list[Utterance]]] = defaultdict(deque)
    for recording in filter(None, chain.from_iterable(zip_longest(*speakers))):
        waiting[cell_of(recording[0], edges)].append(recording)

    taken = dict.fromkeys(sorted(waiting), 0.0)
    sample: list[Utterance] = []
    while sum(taken.values()) < seconds and any(waiting.values()):
        cell = min((cell for cell in taken if waiting[cell]), key=taken.__getitem__)
        recording = waiting[cell].popleft()
        taken[cell] += seconds_of(recording)
        sample += recording
    return sample, sum(taken.values())


def _examples_by_speaker(
    utterances: Iterable[Utterance], unit: ExampleUnit, rng: np.random.Generator
) -> list[list[list[Utterance]]]:
    """Each speaker's examples, with both the speakers and their examples in random order."""
    by_speaker = defaultdict(list)
    for example in group_examples(utterances, unit).values():
        by_speaker[example[0].speaker].append(example)
    return [_shuffled(by_speaker[speaker], rng) for speaker in _shuffled(sorted(by_speaker), rng)]


def _shuffled(items: list, rng: np.random.Generator) -> list:
    return [items[index] for index in rng.permutation(len(items))]
