#!/usr/bin/env python3
"""Prepare your own recordings from a spreadsheet: CSV, TSV, TXT, XLSX or ODS.

Each row needs a file and an age. Speaker, gender, set, channel, start, end, duration and text
are optional, and the labels may be in a second table with a row for each speaker.
Paths start at the table's folder. --corpus-dir is the table, or the folder that holds it.
docs/new-corpus.md lists the headers and the forms of an age.

Example:
    prepare_table.py --config conf/config.yaml --corpus-dir ~/clinic/children.xlsx data
"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.data.corpus import Corpus
from voxage.data.names import title_of
from voxage.data.preparer import run_preparer

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig


def prepare(corpus_dir: Path, config: "CorpusConfig") -> Corpus:
    from voxage.data.table import find_table, read_table_corpus

    table = find_table(corpus_dir, config.data.table) if corpus_dir.is_dir() else corpus_dir
    return replace(read_table_corpus(table, config.data), title=title_of(table))


if __name__ == "__main__":
    run_preparer(prepare, __doc__)
