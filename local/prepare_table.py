#!/usr/bin/env python3
"""Prepare your own recordings from a spreadsheet: CSV, TSV, TXT, XLSX or ODS.

Each row needs a file and an age. Speaker, gender, set, channel, start, end and text are optional.
Paths start at the table's folder. --corpus-dir is the table, or the folder that holds it.
docs/new-corpus.md lists the headers and the forms of an age.

Example:
    prepare_table.py --config conf/config.yaml --corpus-dir ~/clinic/children.xlsx data
"""

from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.errors import VoxageError
from voxage.data.corpus import Corpus
from voxage.data.preparer import run_preparer

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig


def prepare(corpus_dir: Path, config: "CorpusConfig") -> Corpus:
    from voxage.data.table import read_table_corpus

    table = find_table(corpus_dir) if corpus_dir.is_dir() else corpus_dir
    return read_table_corpus(table, config.data)


def find_table(folder: Path) -> Path:
    from voxage.data.table import TABLE_SUFFIXES

    # An open workbook has a lock file beside it, and a .txt beside a spreadsheet is a note.
    files = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]
    tables = [path for path in files if path.suffix.lower() in TABLE_SUFFIXES]
    tables = [path for path in tables if path.suffix.lower() != ".txt"] or tables
    if len(tables) != 1:
        found = ", ".join(path.name for path in tables[:10]) or "no CSV, TSV, XLSX or ODS file"
        raise VoxageError(f"{folder} holds {found}. Give --corpus-dir the table itself.")
    return tables[0]


if __name__ == "__main__":
    run_preparer(prepare, __doc__)
