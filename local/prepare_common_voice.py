#!/usr/bin/env python3
"""Prepare Common Voice (Ardila et al. 2020; CC0): a locale, a release, or a folder of several.

Every validated.tsv under --corpus-dir is read, or else the one table that it names. Ages are
decades, and are kept as ranges. One client_id is one speaker in all locales and releases, and
gives at most data.common_voice.clips_per_speaker clips. The split is seeded.

Example:
    prepare_common_voice.py --config conf/config.yaml --corpus-dir ~/cv-corpus-18.0/en data
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zlib import crc32

from voxage.base.errors import VoxageError
from voxage.data.ages import AgeLabel, parse_age_label, parse_gender
from voxage.data.corpus import Corpus
from voxage.data.preparer import run_preparer
from voxage.data.utterance import Gender, Source, Utterance

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

TABLE = "validated.tsv"
CLIPS = "clips"
COLUMNS = ("client_id", "path", "sentence", "age", "gender")
QUOTED = re.compile(r'"((?:[^"]|"")*)"')


class Clip(NamedTuple):
    """Clips sort by a hash of their names, so a speaker's first few come from many sittings."""

    rank: int
    name: str
    location: str
    label: AgeLabel
    gender: Gender | None
    sentence: str


def prepare(corpus_dir: Path, config: "CorpusConfig") -> Corpus:
    tables = list(find_tables(corpus_dir, set())) if corpus_dir.is_dir() else [corpus_dir]
    if not tables:
        raise VoxageError(
            f"{corpus_dir} has no {TABLE}. Give --corpus-dir an unpacked release or locale."
        )
    cap = config.data.common_voice.clips_per_speaker
    dropped: Counter[str] = Counter()
    clips: dict[str, list[Clip]] = defaultdict(list)
    first_clients: dict[str, str] = {}
    # A release repeats the clips of those before it, at times under a new client_id.
    aliases: dict[str, str] = {}

    def speaker_of(client: str) -> str:
        while client in aliases:
            client = aliases[client]
        return client

    known: dict[str, str] = {}
    for table in tables:
        for client, clip in read_clips(table, dropped):
            if first := first_clients.get(clip.name):
                dropped["repeated rows"] += 1
                if speaker_of(client) != speaker_of(first):
                    aliases[speaker_of(client)] = speaker_of(first)
                continue
            first_clients[clip.name] = known.setdefault(client, client)
            kept = clips[client]
            kept.append(clip)
            if len(kept) > 2 * cap:
                kept[:] = sorted(kept)[:cap]
    for alias in aliases:
        clips[speaker_of(alias)] += clips.pop(alias, [])

    utterances = [u for speaker in clips for u in utterances_of(speaker, clips[speaker], cap)]
    if not utterances:
        counts = ", ".join(f"{count} {reason}" for reason, count in dropped.items()) or "no rows"
        raise VoxageError(
            f"{corpus_dir} has no clip with an age: {counts}. Each table needs {CLIPS}/ beside it."
        )
    over_cap = f"clips beyond data.common_voice.clips_per_speaker, which is {cap}"
    dropped[over_cap] = len(first_clients) - len(utterances)
    return Corpus(utterances, dropped=dropped, label_files=tables, settings=["data.common_voice"])


def find_tables(folder: Path, visited: set[Path]) -> Iterator[Path]:
    """Follow links, and stay out of the folders of clips, which may hold millions."""
    if folder.resolve() in visited:
        return
    visited.add(folder.resolve())
    for path in sorted(folder.iterdir()):
        if path.name.lower() == TABLE:
            yield path
        elif path.name != CLIPS and not path.name.startswith(".") and path.is_dir():
            yield from find_tables(path, visited)


def read_clips(table: Path, dropped: Counter[str]) -> Iterator[tuple[str, Clip]]:
    """Yield the client and the clip of each row that has both an age and a recording."""
    folder = table.parent / CLIPS
    # Early releases leave the suffix off, and many people convert the MP3s.
    files = {stem(name): name for name in sorted(os.listdir(folder))} if folder.is_dir() else {}  # noqa: PTH208
    prefix, read_age, read_gender = f"{folder}/", cache(parse_age_label), cache(parse_gender)
    for number, (client, path, sentence, age, gender) in read_rows(table):
        name = stem(path)
        if not age:
            dropped["rows with no age"] += 1
        elif name not in files:
            dropped["rows with no recording"] += 1
        elif not client:
            dropped["rows with no client_id"] += 1
        else:
            try:
                labels = read_age(age), read_gender(gender)
            except ValueError as error:
                raise VoxageError(f"{table}, line {number}: {error}.") from None
            rank = crc32(name.encode())
            yield client, Clip(rank, name, prefix + files[name], *labels, sentence)


def read_rows(table: Path) -> Iterator[tuple[int, Iterator[str]]]:
    """Yield the cells of COLUMNS. A sentence may hold bare quotes, tabs and newlines."""
    try:
        with table.open(encoding="utf-8-sig") as lines:
            header = [unquoted(name).lower() for name in next(lines, "").split("\t")]
            if missing := [name for name in COLUMNS if name not in header]:
                raise VoxageError(
                    f"{table} lacks the tab-separated columns {', '.join(missing)}. "
                    "Use the release's own table, or else --corpus table."
                )
            wanted, sentence = itemgetter(*map(header.index, COLUMNS)), header.index("sentence")
            numbered = enumerate(lines, 2)
            for number, line in numbered:
                if line.isspace():
                    continue
                cells = line.split("\t")
                while len(cells) == sentence + 1 < len(header) and (rest := next(numbered, None)):
                    cells[-1:] = f"{cells[-1].rstrip()} {rest[1]}".split("\t")
                if (extra := len(cells) - len(header)) > 0:
                    parts = slice(sentence, sentence + extra + 1)
                    cells[parts] = [" ".join(cells[parts])]
                elif extra:
                    cells += [""] * -extra
                yield number, map(unquoted if '"' in line else str.strip, wanted(cells))
    except UnicodeDecodeError:
        raise VoxageError(
            f"{table} is not in UTF-8. Use the release's own table, or else --corpus table."
        ) from None


def unquoted(cell: str) -> str:
    """Later releases and spreadsheets quote some cells, as CSV does."""
    quoted = QUOTED.fullmatch(cell := cell.strip())
    return quoted[1].replace('""', '"') if quoted else cell


def stem(file_name: str) -> str:
    return file_name.rpartition(".")[0] or file_name


def utterances_of(speaker: str, clips: list[Clip], cap: int) -> Iterator[Utterance]:
    """A speaker who has given both genders is taken to have neither."""
    genders = {clip.gender for clip in clips} - {None}
    gender = genders.pop() if len(genders) == 1 else None
    for clip in sorted(clips)[:cap]:
        age, age_range = clip.label
        source, text = Source(clip.location), clip.sentence or None
        yield Utterance(clip.name, speaker, clip.name, source, age, gender, text, age_range)


if __name__ == "__main__":
    run_preparer(prepare, __doc__)
