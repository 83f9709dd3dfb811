#!/usr/bin/env python3
"""Prepare the Speech Accent Archive (Weinberger 2013; CC BY-NC-SA 2.0), from its Kaggle release.

Adults of many native languages read one English paragraph, once each. The release is
speakers_all.csv and a recordings folder. It has no official split. Its licence is non-commercial.

Example:
    prepare_accent_archive.py --config conf/config.yaml --corpus-dir ~/accent_archive data
"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.errors import VoxageError
from voxage.data.ages import parse_age
from voxage.data.corpus import Corpus
from voxage.data.preparer import run_preparer
from voxage.data.release import csv_rows, files_named, walk_files
from voxage.data.utterance import Gender, Source, Utterance

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

COLUMNS = ("filename", "age", "sex", "file_missing?")
RELEASE_WIDTH = 12
GENDERS: dict[str, Gender] = {"female": "f", "famale": "f", "male": "m"}


def prepare(corpus_dir: Path, config: "CorpusConfig") -> Corpus:
    files = list(walk_files(corpus_dir))
    table = files_named(files, r"(speakers_all)\.csv").get("speakers_all")
    recordings = files_named(files, r"(.+)\.(?:mp3|ogg|wav|flac|opus|m4a)")
    if not table or not recordings:
        raise VoxageError(
            f"{corpus_dir} has no {'recordings' if table else 'speakers_all.csv'}. "
            "Give --corpus-dir the folder that holds speakers_all.csv and recordings/."
        )
    header, *cells = csv_rows(table, RELEASE_WIDTH) or [[]]
    if missing := [name for name in COLUMNS if name not in header]:
        raise VoxageError(f"{table} lacks the columns {', '.join(missing)}. Use the release's own.")
    rows = [dict(zip(header, row, strict=False)) for row in cells]

    # A row marked as missing may still bear the name of another speaker's recording.
    recorded = [
        row
        for row in rows
        if row["filename"].lower() in recordings and row["file_missing?"].upper() != "TRUE"
    ]
    dropped = Counter({"rows with no recording": len(rows) - len(recorded)})
    claims = Counter(row["filename"].lower() for row in recorded)
    utterances = []
    for row in recorded:
        name = row["filename"].lower()
        if claims[name] > 1:
            dropped["rows that share a recording"] += 1
            continue
        try:
            age = parse_age(row["age"])
        except ValueError:
            dropped["rows with no age"] += 1
            continue
        source = Source(str(recordings[name]))
        utterances.append(Utterance(name, name, name, source, age, GENDERS.get(row["sex"].lower())))
    return Corpus(utterances, dropped=dropped, label_files=[table])


if __name__ == "__main__":
    run_preparer(prepare, __doc__)
