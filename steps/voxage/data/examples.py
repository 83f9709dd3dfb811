"""Grouping utterances into examples, the units that get one vector and one age."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from voxage.data.utterance import Utterance

ExampleUnit = Literal["speaker", "recording", "utterance"]


def group_examples(
    utterances: Iterable[Utterance], unit: ExampleUnit
) -> dict[str, list[Utterance]]:
    """Map each example's id to its utterances, sorted by id.

    `speaker` joins all the speech of one speaker at one age, and `recording` one speaker's side
    of one recording. An id gets a suffix only where it would otherwise name two examples.
    """
    groups: dict[tuple[str, str], list[Utterance]] = defaultdict(list)
    for utterance in sorted(utterances, key=lambda utterance: utterance.id):
        groups[_name_and_suffix(utterance, unit)].append(utterance)
    uses = Counter(name for name, _ in groups)
    return {
        name if uses[name] == 1 else f"{name}@{suffix}": members
        for (name, suffix), members in sorted(groups.items())
    }


def _name_and_suffix(utterance: Utterance, unit: ExampleUnit) -> tuple[str, str]:
    if unit == "speaker":
        return utterance.speaker, "" if utterance.age is None else f"{utterance.age:g}"
    if unit == "recording":
        return utterance.recording, utterance.speaker
    return utterance.id, ""
