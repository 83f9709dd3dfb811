import csv
import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voxage.base.errors import VoxageError
from voxage.base.tsv import format_tsv, read_tsv


def cell_of(value):
    return format_tsv(["a", "b"], [{"a": value, "b": 1}]).removeprefix("a\tb\n")[: -len("\t1\n")]


@pytest.mark.parametrize(
    "text", ["0001", "../a b/o'neil, é.wav", "'quoted'", "a=b", "<7", "11+", "-0.25", "-1e-05"]
)
def test_ordinary_text_is_written_as_it_is(text):
    assert cell_of(text) == text


@pytest.mark.parametrize(
    ("value", "cell"),
    [
        (None, ""),
        (np.nan, ""),
        (-np.inf, ""),
        (-2, "-2"),
        (np.float32(-0.1), "-0.1"),
        (np.float64(7.5), "7.5"),
        (Path("a/b.wav"), "a/b.wav"),
    ],
)
def test_other_values(value, cell):
    assert cell_of(value) == cell


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "\r=1", '="a"'])
def test_formulas_reach_a_spreadsheet_as_text(text):
    table = io.StringIO(format_tsv([text], [{text: text}]), newline="")
    assert list(csv.reader(table, dialect="excel-tab")) == [["'" + text]] * 2


@given(st.lists(st.text("'=+-@\"\t\r\n 1.aé\u2028", max_size=5), min_size=1, max_size=20))
def test_any_text_reads_back_unchanged(tmp_path_factory, texts):
    path = tmp_path_factory.getbasetemp() / "texts.tsv"
    for columns in (["a"], ["a", "b"]):
        rows = [dict.fromkeys(columns, text) for text in texts]
        path.write_bytes(format_tsv(columns, rows).encode())
        assert read_tsv(path) == rows


@pytest.mark.parametrize("content", [b"a\tb\n1\t2\n3", b"a\n\xff\n"])
def test_a_damaged_table_is_refused_by_name(tmp_path, content):
    (tmp_path / "cut.tsv").write_bytes(content)
    with pytest.raises(VoxageError, match=r"cut\.tsv"):
        read_tsv(tmp_path / "cut.tsv")
