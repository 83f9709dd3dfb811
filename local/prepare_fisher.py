#!/usr/bin/env python3
"""Prepare Fisher English (LDC2004S13, LDC2004T19, LDC2005S13, LDC2005T19), in place.

11,699 telephone calls at 8 kHz. A speaker is a PIN, which occurs in several calls. --corpus-dir is
any folder above the audio and the doc tables: files are found by name, and one part is enough.
Transcripts, if present, give each side's turns. The sets are drawn to data.set_sizes.

This preparer has been tested on mock trees only.

Example:
    prepare_fisher.py --config conf/config.yaml --corpus-dir /corpora/fisher data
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

BAD_AUDIO = {"00446", "01243", "06716"}
# In calldata, a side's PIN is followed by its audited sex and dialect, such as "m.a".
PIN_COLUMNS = {"A": 5, "B": 10}
GENDERS: dict[str, Gender] = {"f": "f", "m": "m"}
TURN = re.compile(r"^\s*(\d+\.?\d*)\s+(\d+\.?\d*)\s+([AB]):(.*)", re.MULTILINE)


def prepare(corpus_dir: Path, config: "CorpusConfig") -> Corpus:
    # bbn_orig has transcripts of the same names in another format.
    files = [path for path in walk_files(corpus_dir) if "bbn_orig" not in path.parts]
    audio = files_named(files, r"fe_03_(\d{5})\.(?:wav|flac)")
    audio |= files_named(files, r"fe_03_(\d{5})\.sph")
    transcripts = files_named(files, r"fe_03_(\d{5})\.txt")
    call_tables = list(files_named(files, r"fe_03_(p\d)_calldata\.tbl").values())
    pin_tables = [path for path in files if path.name.lower() == "fe_03_pindata.tbl"]
    needed = {
        "audio such as fe_03_00001.sph": audio,
        "fe_03_p1_calldata.tbl": call_tables,
        "fe_03_pindata.tbl": pin_tables,
    }
    if missing := [name for name, found in needed.items() if not found]:
        raise VoxageError(
            f"{corpus_dir} has no {' and no '.join(missing)}. The tables come with the "
            "transcripts; give --corpus-dir a folder above both them and the audio."
        )

    people = {row[0].lstrip("0"): row for table in pin_tables for row in csv_rows(table, 3)}
    calls = {row[0].zfill(5): row for table in call_tables for row in csv_rows(table, 12)}
    dropped: Counter[str] = Counter()
    dropped["call sides that are not in calldata"] = 2 * len(audio.keys() - calls.keys())
    utterances = []
    for call in sorted(filter(str.isdecimal, calls)):
        turns = read_turns(transcripts[call]) if call in transcripts and call in audio else {}
        for side, column in PIN_COLUMNS.items():
            pin, audited = calls[call][column].lstrip("0"), calls[call][column + 1][:1].lower()
            _, sex, age, *_ = people.get(pin, ["", "", ""]) if pin else ["", "", ""]
            if reason := reason_to_drop(call, call in audio, sex.lower(), audited, age):
                dropped[f"call sides {reason}"] += 1
                continue
            labels = f"fe_{pin:0>5}", float(age), GENDERS[sex.lower()]
            call_side = CallSide(f"fe_03_{call}", side, audio[call], *labels)
            utterances += side_utterances(call_side, turns.get(side), dropped)
    return Corpus(utterances, dropped=dropped, label_files=call_tables + pin_tables, draw_sets=True)


def reason_to_drop(call: str, has_audio: bool, sex: str, audited_sex: str, age: str) -> str | None:
    if not has_audio:
        return "with no audio"
    if call in BAD_AUDIO:
        return "known to have bad audio"
    if not age.isdecimal() or not 0 < int(age) < MAX_AGE:
        return "with no age"
    if sex not in GENDERS:
        return "with no sex"
    if audited_sex in GENDERS and audited_sex != sex:  # someone else answered the phone
        return "whose audited sex is not the PIN's"
    return None


def read_turns(transcript: Path) -> dict[str, list[Turn]]:
    turns: dict[str, list[Turn]] = {"A": [], "B": []}
    for start, end, side, text in TURN.findall(read_text(transcript)):
        turns[side].append((float(start), float(end), text.strip()))
    return turns


if __name__ == "__main__":
    run_preparer(prepare, __doc__)
