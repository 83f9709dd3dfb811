#!/usr/bin/env python3
"""Prepare Switchboard-1 (LDC97S62), in place. Dobry et al. train their UBM on it.

About 2,400 telephone calls at 8 kHz between 543 speakers. --corpus-dir is any folder above the
audio and the tables caller_tab.csv and conv_tab.csv, which are a separate download. The
Mississippi State transcripts, if present, give each side's turns.

This preparer has been tested on mock trees only.

Example:
    prepare_switchboard.py --config conf/config.yaml --corpus-dir /corpora/swb1 --ubm data
"""

import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.errors import VoxageError
from voxage.data.ages import MAX_AGE
from voxage.data.calls import CallSide, Turn, side_utterances
from voxage.data.corpus import Corpus
from voxage.data.preparer import run_preparer
from voxage.data.release import csv_rows, files_named, walk_files
from voxage.data.text import read_text
from voxage.data.utterance import Gender

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

NEARLY_EMPTY = {("2167", "B")}
CALLER_COLUMNS = {"A": 2, "B": 3}
GENDERS: dict[str, Gender] = {"FEMALE": "f", "MALE": "m"}
TURN = re.compile(r"^\S+[ \t]+(\d+\.?\d*)[ \t]+(\d+\.?\d*)(.*)", re.MULTILINE)


def prepare(corpus_dir: Path, config: "CorpusConfig") -> Corpus:
    files = list(walk_files(corpus_dir))
    audio = files_named(files, r"sw0?(\d{4})\.(?:wav|flac)")
    audio |= files_named(files, r"sw0?(\d{4})\.sph")
    transcripts = files_named(files, r"sw(\d{4}[ab])-ms98-a-trans\.text")
    tables = files_named(files, r"(caller|conv)(?:_tab\.csv|\.tab)")
    missing = [f"{name}_tab.csv" for name in ("caller", "conv") if name not in tables]
    missing += [] if audio else ["audio such as sw02001.sph"]
    if missing:
        raise VoxageError(
            f"{corpus_dir} has no {' and no '.join(missing)}. The tables are a separate download; "
            "give --corpus-dir a folder above both them and the audio."
        )

    callers = {row[0]: row for row in csv_rows(tables["caller"], 5)}
    calls = {row[0]: row for row in csv_rows(tables["conv"], 7) if row[0].isdecimal()}
    dropped: Counter[str] = Counter()
    dropped["call sides that are not in conv_tab.csv"] = 2 * len(audio.keys() - calls.keys())
    utterances = []
    for call, row in sorted(calls.items()):
        for side, column in CALLER_COLUMNS.items():
            caller = callers.get(row[column], [""] * 5)
            age, gender = age_at(row[6], caller[4]), GENDERS.get(caller[3].upper())
            if call not in audio:
                dropped["call sides with no audio"] += 1
            elif (call, side) in NEARLY_EMPTY:
                dropped["call sides known to have bad audio"] += 1
            elif age is None or gender is None:
                dropped[f"call sides with no {'sex' if age else 'age'}"] += 1
            else:
                call_side = CallSide(
                    f"sw0{call}", side, audio[call], f"sw_{caller[0]}", age, gender
                )
                transcript = transcripts.get(call + side.lower())
                turns = read_turns(transcript) if transcript else None
                utterances += side_utterances(call_side, turns, dropped)
    return Corpus(utterances, dropped=dropped, label_files=list(tables.values()))


def age_at(date: str, birth_year: str) -> float | None:
    """The call's year minus the birth year. The date is YYMMDD, or UNK."""
    if not re.fullmatch(r"\d{6}", date) or not birth_year.isdecimal():
        return None
    age = 1900 + int(date[:2]) - int(birth_year)
    return float(age) if 0 < age < MAX_AGE else None


def read_turns(transcript: Path) -> list[Turn]:
    lines = TURN.findall(read_text(transcript))
    return [(float(start), float(end), text.strip()) for start, end, text in lines]


if __name__ == "__main__":
    run_preparer(prepare, __doc__)
