import struct
from pathlib import Path

import numpy as np
import pytest

from voxage.base.errors import VoxageError
from voxage.data.vector_files import read_vector_file

EXPECTED = {"a-1": [1.0, -2.5], "é": [0.25, 4.0]}
# As Kaldi's copy-vector writes them, with ark: and with ark,t:.
FLOATS = b"a-1 \0BFV \4\2\0\0\0" + struct.pack("<2f", 1, -2.5)
DOUBLES = "é ".encode() + b"\0BDM \4\1\0\0\0\4\2\0\0\0" + struct.pack("<2d", 0.25, 4)
TEXT = "a-1  [ 1 -2.5 ]\né  [\n  2.5e-1 4 ]\n"


def read(name):
    return {key: each.tolist() for key, each in read_vector_file(Path(name)).items()}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "content", [FLOATS + DOUBLES, TEXT.encode(), TEXT.replace("\n", "\r\n").encode("utf-8-sig")]
)
def test_archives(content):
    Path("x.ark").write_bytes(content)
    assert read("x.ark") == EXPECTED


@pytest.mark.parametrize("folder", ["my exp/x", "exp/x", "/moved/from/here"])
def test_an_scp_finds_its_archive_from_another_folder(folder):
    Path("my exp/x").mkdir(parents=True)
    Path("my exp/x/1.ark").write_bytes(FLOATS + DOUBLES)
    lines = f"é {folder}/1.ark:{len(FLOATS) + 3}\na-1 {folder}/1.ark:4\n"
    Path("my exp/x/x.scp").write_text(lines)
    assert read("my exp/x/x.scp") == EXPECTED


def test_both_layouts_of_an_npz():
    ids, matrix = list(EXPECTED), np.array([*EXPECTED.values()])
    np.savez("each.npz", **{name: [row] for name, row in EXPECTED.items()})
    np.savez("named.npz", speakers=["x", "y"], ids=ids, vectors=matrix)
    np.savez("free.npz", keys=ids, embeddings=matrix.astype("f2"), ages=[3, 4])
    assert read("each.npz") == read("named.npz") == read("free.npz") == EXPECTED


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.ark", FLOATS[:-1], "ends within a-1"),
        ("x.ark", b"a \0BCM ", "uncompressed"),
        ("x.ark", b"a [ 1 2\n 3 4 ]", "not one vector"),
        ("x.ark", b"a [ 1 2 ]\nb [ 1 ]", "b has 1 values, and a has 2"),
        ("x.ark", b"a [ 1 nan ]", "not finite"),
        ("x.ark", b"a [ 1 ]\na [ 2 ]", "listed again"),
        ("x.ark", b"a [ 1 2", "no whole vector"),
        ("x.ark", b"", "no vectors"),
        ("x.scp", b"a gunzip -c a.gz |", "FILE:OFFSET"),
        ("x.npz", b"text", "not a whole npz"),
        ("x.csv", b"a,1", "is not a Kaldi"),
    ],
)
def test_bad_files_name_the_cause(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(VoxageError, match=cause):
        read(name)


def test_an_npz_is_never_unpickled():
    np.savez("x.npz", ids=np.array(["a", "b"], dtype=object), vectors=np.eye(2))
    with pytest.raises(VoxageError, match="dtype=str"):
        read("x.npz")
