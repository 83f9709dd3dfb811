"""The tables of a general model's card, from just what `voxage predict` would say."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, cycle
from typing import Self

import numpy as np

from voxage.audio.reader import AudioFiles
from voxage.data.examples import condition_of, group_examples
from voxage.data.utterance import Utterance
from voxage.general.scores import FIRST_ADULT, FIRST_TEEN
from voxage.prediction.inputs import AudioInMemory, Request
from voxage.prediction.predictor import Prediction, Predictor

Example = Sequence[Utterance]
Row = list[str]

# Each band's first age, and the first age past it.
BANDS = {
    "all": (0, np.inf),
    "under 13": (0, FIRST_TEEN),
    "13 to 17": (FIRST_TEEN, FIRST_ADULT),
    "under 18": (0, FIRST_ADULT),
    "18 or older": (FIRST_ADULT, np.inf),
    "18 to 29": (FIRST_ADULT, 30),
    "30 to 59": (30, 60),
    "60 or older": (60, np.inf),
}
MEASURES = [
    "Examples",
    "No age",
    "MAE",
    "Bias",
    "Interval covers",
    "Called under 18",
    "Gender right",
]
TURNS_EACH = 4
# A quick check of the model can take every so many speakers of a set that has more than it needs.
SAMPLE_STEP, SAMPLED_FROM = 8, 400


@dataclass(frozen=True)
class Answers:
    """Each prediction, with an utterance that holds its labels."""

    pairs: Sequence[tuple[Utterance, Prediction]]

    @classmethod
    def to(cls, predictor: Predictor, examples: Sequence[Example], nj: int | None) -> Self:
        """The model is not told the genders."""
        requests = [
            Request(each[0].id, [Utterance(u.id, u.speaker, u.recording, u.source) for u in each])
            for each in examples
        ]
        predictions = predictor.predict_requests(requests, nj=nj)
        return cls(list(zip((each[0] for each in examples), predictions, strict=True)))

    def subsets(self) -> Iterator[tuple[str, "Answers"]]:
        """By age band and by gender, but for any that is empty or repeats another."""
        found = {
            name: [
                pair
                for pair in self.pairs
                if low <= _limits(pair[0])[0] <= _limits(pair[0])[1] < high
            ]
            for name, (low, high) in BANDS.items()
        }
        for name in ("female", "male"):
            found[name] = [pair for pair in self.pairs if pair[0].gender == name[0]]
        if len(self.pairs) > SAMPLED_FROM:
            found[f"every {SAMPLE_STEP}th"] = list(self.pairs[::SAMPLE_STEP])
        seen: list[list] = [[]]
        for name, pairs in found.items():
            if pairs not in seen:
                seen.append(pairs)
                yield name, Answers(pairs)

    def measures(self) -> Row:
        """MEASURES. An error is the distance to the label's range, if all the ranges are closed."""
        answered = [(label, answer) for label, answer in self.pairs if answer.age is not None]
        row = [str(len(self.pairs)), _percent(1 - len(answered) / len(self.pairs))]
        if not answered:
            return row + [""] * (len(MEASURES) - len(row))
        youngest, oldest = np.transpose([_limits(label) for label, _ in answered])
        ages, lows, highs = np.array([(p.age, p.age_low, p.age_high) for _, p in answered]).T
        errors = ages - np.clip(ages, youngest, oldest)
        covered = (lows <= oldest) & (youngest <= highs)
        if (oldest - youngest).max() < 10:
            row += [
                f"{np.abs(errors).mean():.2f}",
                f"{errors.mean():+.1f}",
                _percent(covered.mean()),
            ]
        else:
            row += [""] * 3
        genders = [a.gender == b.gender for a, b in answered if a.gender and b.gender]
        minors = np.mean(ages < FIRST_ADULT - 0.5)
        return [
            *row,
            _percent(minors),
            _percent(np.mean(genders)) if len(genders) > len(answered) / 2 else "",
        ]


def card(
    predictor: Predictor,
    sets: Mapping[str, Sequence[Utterance]],
    copies: Mapping[str, Sequence[Utterance]],
    nj: int | None = None,
) -> str:
    """Markdown for the named test sets, some of which have degraded `copies`."""
    by_speaker, by_condition, turns = [], [], []
    for name, utterances in sets.items():
        speakers = list(group_examples(utterances, "speaker").values())
        for subset, answers in Answers.to(predictor, speakers, nj).subsets():
            by_speaker.append([name, subset, *answers.measures()])
        for condition, answers in _conditions(predictor, utterances, copies.get(name, ()), nj):
            subsets = dict(answers.subsets())
            for subset in [each for each in ("under 18", "under 13") if each in subsets][:1]:
                if len(subsets[subset].pairs) > len(answers.pairs) / 10:
                    by_condition.append(
                        [name, f"{subset}, {condition}", *subsets[subset].measures()]
                    )
                    answers = subsets["18 or older"]
                    condition = f"18 or older, {condition}"
            by_condition.append([name, condition, *answers.measures()])
        turns += [[name, *row] for row in _turns(predictor, speakers, nj)]
    return "\n".join(
        [
            _table("One age for each speaker", ["Set", "Speakers", *MEASURES], by_speaker),
            _table("One age for each utterance", ["Set", "Condition", *MEASURES], by_condition),
            _table("Taking turns", ["Set", "The file holds", "Files", "No single age"], turns),
        ]
    )


def _conditions(
    predictor: Predictor, utterances: Example, copies: Example, nj: int | None
) -> Iterator[tuple[str, Answers]]:
    """The utterances that have copies, as they are and then in each condition."""
    originals = {each.id: each for each in utterances}
    conditions = defaultdict(list)
    for copy in copies:
        if original := originals.get(copy.original or ""):
            conditions[condition_of(copy)].append((original, copy))
    if conditions:
        clean = [[original] for original, _ in next(iter(conditions.values()))]
        yield "clean", Answers.to(predictor, clean, nj)
    for name, pairs in conditions.items():
        answers = Answers.to(predictor, [[copy] for _, copy in pairs], nj).pairs
        yield name, Answers([(a[0], b[1]) for a, b in zip(pairs, answers, strict=True)])


def _turns(predictor: Predictor, speakers: Sequence[Example], nj: int | None) -> Iterator[Row]:
    """Join utterances into files in which each child alternates with an adult, or one is alone."""
    children = [each for each in speakers if _limits(each[0])[1] < FIRST_TEEN]
    adults = [each for each in speakers if _limits(each[0])[0] >= FIRST_ADULT]
    if len(children) < len(speakers) / 10 or not adults:
        return
    rate = predictor.features.sample_rate
    with AudioFiles(rate) as files:

        def turns_of(speaker: Example, count: int) -> list[np.ndarray]:
            audio = [np.concatenate(list(files.blocks(each.source))) for each in speaker[:count]]
            return audio if len(audio) > 1 else np.array_split(audio[0], 2)

        # Adults are taken from all over the list, which may be sorted by gender.
        partners = cycle(adults[:: max(len(adults) // len(children), 1)])
        pairs = [
            zip(turns_of(child, TURNS_EACH), turns_of(adult, TURNS_EACH), strict=False)
            for child, adult in zip(children, partners, strict=False)
        ]
        mixed = [list(chain.from_iterable(each)) for each in pairs]
        alone = [turns_of(speaker, 2 * TURNS_EACH) for speaker in speakers]
    for name, recordings in (("a child under 13 and an adult", mixed), ("one speaker", alone)):
        requests = [
            Request(
                str(number), in_memory=[AudioInMemory(str(number), np.concatenate(turns), rate)]
            )
            for number, turns in enumerate(recordings)
        ]
        withheld = [each.withheld for each in predictor.predict_requests(requests, nj=nj)]
        yield [name, str(len(withheld)), _percent(np.mean(withheld))]


def _limits(label: Utterance) -> tuple[float, float]:
    """The least and the greatest age that would be right, on the scale of completed years."""
    if label.age_range:
        return label.age_range[0], max(label.age_range[0], label.age_range[1] - 1)
    return (label.age or 0,) * 2


def _percent(share: float | np.floating) -> str:
    return f"{100 * share:.1f}%"


def _table(title: str, header: Row, rows: Sequence[Row]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (header, *rows)]
    return "\n".join([f"### {title}\n", lines[0], "|---" * len(header) + "|", *lines[1:], ""])
