"""Grouping utterances into examples, the units that get one vector and one age."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

from voxage.data.utterance import Utterance

ExampleUnit = Literal["speaker", "recording", "utterance"]
# Four weeks. Ages from dates differ between the days of one visit.
SAME_AGE_YEARS = 28.5 / 365


def group_examples(
    utterances: Iterable[Utterance], unit: ExampleUnit
) -> dict[str, list[Utterance]]:
    """Map each example's id to its utterances, sorted by id.

    `speaker` joins all the speech of one speaker at one age, and `recording` one speaker's side
    of one recording. An id gets a suffix only where it would otherwise name two examples.
    """
    utterances = sorted(utterances, key=lambda utterance: utterance.id)
    visits = _visits(utterances) if unit == "speaker" else {}
    groups: dict[tuple[str, str], list[Utterance]] = defaultdict(list)
    for utterance in utterances:
        if unit == "speaker":
            key = utterance.speaker, visits.get((utterance.speaker, utterance.age), "")
        else:
            key = utterance.recording if unit == "recording" else utterance.id, utterance.speaker
        groups[key].append(utterance)
    uses = Counter(name for name, _ in groups)
    return {
        name if uses[name] == 1 else f"{name}@{suffix}": members
        for (name, suffix), members in sorted(groups.items())
    }


def example_text(example: Iterable[Utterance]) -> str:
    return " ".join(utterance.text for utterance in example if utterance.text)


def _visits(utterances: Iterable[Utterance]) -> dict[tuple[str, float | None], str]:
    """Name each speaker's ages after the first of those that count as the same age."""
    names: dict[tuple[str, float | None], str] = {}
    first: dict[str, float] = {}
    for speaker, age in sorted({(u.speaker, u.age) for u in utterances if u.age is not None}):
        if speaker not in first or age - first[speaker] > SAME_AGE_YEARS:
            first[speaker] = age
        names[speaker, age] = f"{first[speaker]:g}"
    return names
