"""Spreadsheets that list recordings, as people keep them."""

from voxage.data.table.rows import read_table, read_table_corpus, read_unlabelled_table
from voxage.data.table.sheet import TABLE_SUFFIXES, find_table

__all__ = [
    "TABLE_SUFFIXES",
    "find_table",
    "read_table",
    "read_table_corpus",
    "read_unlabelled_table",
]
