"""Guarding against a voice that is in two sets."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from pathlib import Path

from voxage.base.errors import VoxageError, listing
from voxage.data.ids import in_corpus
from voxage.data.same_voice import links, voices_of
from voxage.data.utterance import Utterance

SHOWN = 20


def heard_speakers(utterances: Sequence[Utterance], training: Sequence[Utterance]) -> set[str]:
    """The speakers whose voice is in the training set of another corpus, which has other ids."""
    training = in_corpus(training, "training")
    voices = voices_of([*training, *utterances], listen=True)
    heard = {voices[u.speaker] for u in training}
    return {u.speaker for u in utterances if voices[u.speaker] in heard}


def check_speakers_named(utterances: Sequence[Utterance], path: Path, is_confirmed: bool) -> None:
    """Refuse files that are each their own speaker, unless they are said to be so.

    Segments are let through: their recordings then stand for the speakers.
    """
    is_unnamed = all(u.id == u.speaker == u.recording for u in utterances)
    if is_unnamed and len(utterances) > 1 and not is_confirmed:
        raise VoxageError(
            f"{path / 'utt2spk'} maps each file to itself, so one person could be both trained and "
            "tested on. Name the speakers there, or confirm that each file is a different person "
            "with --set data.table.one_speaker_per_file=true."
        )


def check_disjoint(sets: Mapping[str, Sequence[Utterance]], *, listen: bool = False) -> None:
    """Raise VoxageError if a speaker, under any id, is in two of the named sets."""
    problems = []
    filled = {name: utterances for name, utterances in sets.items() if utterances}
    for (name, utterances), (other_name, others) in combinations(filled.items(), 2):
        both = f"in both {name} and {other_name}"
        ours, theirs = {u.speaker for u in utterances}, {u.speaker for u in others}
        problems += [f"speaker {speaker} is {both}" for speaker in sorted(ours & theirs)]
        reasons = {
            (one, other): why
            for one, other, why in links([*utterances, *others], listen=listen)
            if (one in ours) != (other in ours)
        }
        problems += [
            f"one voice is {both}, as {a} and {b}: {why}" for (a, b), why in reasons.items()
        ]
    if problems:
        heading = "the sets overlap, which would make the results look better than they are:"
        more = [f"and {len(problems) - SHOWN} more"] if problems[SHOWN:] else []
        fix = "Keep each voice in one set. Given a corpus with no split, a preparer does so itself."
        raise VoxageError(listing(heading, problems[:SHOWN] + more, fix))
