"""Grouping utterances into examples, the units that get one vector and one age."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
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
    of one recording. Copies are never joined to their originals, or to copies of another kind.
    An id gets a suffix only where it would otherwise name two examples.
    """
    utterances = sorted(utterances, key=lambda utterance: utterance.id)
    if unit == "utterance":
        return {utterance.id: [utterance] for utterance in utterances}
    visits = _visits(utterances) if unit == "speaker" else {}
    copies = _copy_marks(utterances)
    groups: dict[tuple[str, str], list[Utterance]] = defaultdict(list)
    for utterance in utterances:
        if unit == "speaker":
            name, suffix = utterance.speaker, visits.get((utterance.speaker, utterance.age), "")
        else:
            name, suffix = utterance.recording, utterance.speaker
        groups[name + copies.get(utterance.id, ""), suffix].append(utterance)
    uses = Counter(name for name, _ in groups)
    return {
        name if uses[name] == 1 else f"{name}@{suffix}": members
        for (name, suffix), members in sorted(groups.items())
    }


def example_text(example: Iterable[Utterance]) -> str:
    return " ".join(utterance.text for utterance in example if utterance.text)


def originals_of(
    copies: Mapping[str, Sequence[Utterance]], originals: Mapping[str, Sequence[Utterance]]
) -> dict[str, str]:
    """Map each example of copies to the example that it was made from.

    One is left out if its originals are gone, or if edited ages have parted them.
    """
    example_of: dict[str | None, str] = {
        utterance.id: name for name, members in originals.items() for utterance in members
    }
    found = {name: {example_of.get(u.original, "") for u in each} for name, each in copies.items()}
    return {name: min(names) for name, names in found.items() if len(names) == 1 and all(names)}


def condition_of(utterance: Utterance) -> str:
    """Such as "noise" or "mixed", and empty for audio that is not degraded."""
    from voxage.audio import degradation

    spec = utterance.source.degradation
    return spec and degradation.condition_of(spec)


def _visits(utterances: Iterable[Utterance]) -> dict[tuple[str, float | None], str]:
    """Name each speaker's ages after the first of those that count as the same age."""
    names: dict[tuple[str, float | None], str] = {}
    first: dict[str, float] = {}
    for speaker, age in sorted({(u.speaker, u.age) for u in utterances if u.age is not None}):
        if speaker not in first or age - first[speaker] > SAME_AGE_YEARS:
            first[speaker] = age
        names[speaker, age] = f"{first[speaker]:g}"
    return names


def _copy_marks(utterances: Sequence[Utterance]) -> dict[str, str]:
    """Mark each copy by what its id adds to its original's, such as ~reverb, or else by number."""
    marks = {}
    numbers: Counter[str] = Counter()
    speakers = {u.id: u.speaker for u in utterances}
    for u in utterances:
        # Another speaker id already keeps a copy from its original.
        if u.original is None or speakers.get(u.original, u.speaker) != u.speaker:
            continue
        if u.original in u.id:
            marks[u.id] = "~" + u.id.replace(u.original, "", 1).strip("-_")
        else:
            numbers[u.original] += 1
            marks[u.id] = f"~{numbers[u.original]}"
    return marks
