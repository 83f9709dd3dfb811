import subprocess
import sys
from contextlib import contextmanager

import h5py
import numpy as np
import pytest
import xxhash

from support.recipes import ROOT
from voxage.base.errors import VoxageError
from voxage.base.hdf5 import (
    FORMAT_VERSION,
    create_artifact,
    open_artifact,
    read_array,
    read_settings,
)


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "a folder" / "ubm.h5"
    with create_artifact(path, "ubm", "abc", {"components": 4}) as file:
        file["group/means"] = np.arange(600.0)
    return path


@contextmanager
def forging(path):
    """Change a file, and give it a matching checksum, as whoever crafts one would."""
    with h5py.File(path, "r+") as file:
        yield file
    body = path.read_bytes()[512:]
    seal = f"voxage xxh3-128 {xxhash.xxh3_128_hexdigest(body)}\n".encode()
    path.unlink()
    path.write_bytes(seal.ljust(512, b"\0") + body)


def stored_fingerprint(path):
    with open_artifact(path, None) as file:
        return file.attrs["fingerprint"]


def refusal(path, kind="ubm"):
    with pytest.raises(VoxageError) as caught, open_artifact(path, kind) as file:
        read_array(file, "group/means")
    assert str(path) in str(caught.value)
    return str(caught.value)


def test_round_trip(path):
    with open_artifact(path, "ubm") as file:
        assert np.array_equal(read_array(file["group"], "means"), np.arange(600))
        assert read_settings(file) == {"components": 4}
    assert stored_fingerprint(path) == "abc"
    assert list(path.parent.iterdir()) == [path]


def test_a_failed_write_keeps_the_old_file(path):
    with pytest.raises(KeyboardInterrupt), create_artifact(path, "ubm", "new", {}):
        raise KeyboardInterrupt
    assert stored_fingerprint(path) == "abc"
    assert list(path.parent.iterdir()) == [path]


def test_reading_takes_no_lock(path):
    fcntl = pytest.importorskip("fcntl")
    with path.open() as holder:
        fcntl.flock(holder, fcntl.LOCK_EX)
        assert stored_fingerprint(path) == "abc"


FILL_THE_DISK = """
import pathlib, resource, sys
import numpy as np
from voxage.base.errors import VoxageError
from voxage.base.hdf5 import create_artifact

for limit in (0, 100, 5000, 100_000):
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        with create_artifact(pathlib.Path(sys.argv[1]), "ubm", "new", {}) as file:
            file["x"] = np.ones(100_000)
    except VoxageError as error:
        print(error)
"""


def test_a_full_disk_is_one_message_and_no_crash(path):
    command = [sys.executable, "-c", FILL_THE_DISK, path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.count(f"cannot write {path}: File too large") == 4
    assert stored_fingerprint(path) == "abc"
    assert list(path.parent.iterdir()) == [path]


def test_absent_foreign_and_mistaken_files(path):
    assert "does not exist" in refusal(path.with_name("absent.h5"))
    assert "not a file" in refusal(path.parent)
    assert "a 'ubm' file, but a 'model' file is needed" in refusal(path, "model")
    with forging(path) as file:
        del file["group/means"]
    assert "has no array" in refusal(path)
    with forging(path) as file:
        file.attrs["format_version"] = FORMAT_VERSION + 1
    assert "Upgrade voxage" in refusal(path)
    h5py.File(path, "w").close()
    assert "not a voxage file" in refusal(path)
    path.write_text("id\tage\n")
    assert "not a voxage file" in refusal(path)


def test_truncation_anywhere_is_noticed(path):
    whole = path.read_bytes()
    for length in [*range(8, len(whole), 211), len(whole) - 1]:
        path.write_bytes(whole[:length])
        assert "damaged" in refusal(path)


def test_damaged_metadata_is_noticed(path):
    path.write_bytes(path.read_bytes().replace(b"means", b"beans"))
    assert "damaged or incomplete" in refusal(path)


def add_virtual(group):
    layout = h5py.VirtualLayout((4,), "f4")
    layout[:] = h5py.VirtualSource("other.h5", "x", shape=(4,))
    group.create_virtual_dataset("x", layout)


@pytest.mark.parametrize(
    ("tamper", "cause"),
    [
        (lambda group: group.update(x=h5py.ExternalLink("other.h5", "/")), "external or soft"),
        (lambda group: group.update(x=h5py.SoftLink("/group")), "external or soft"),
        (lambda group: group.update(x=group), "second link"),
        (lambda group: group.create_dataset("x", (4,), "u1", external="other"), "external files"),
        (add_virtual, "external files"),
        (lambda group: group.create_dataset("x", data=[1], compression="gzip"), "compressed"),
        (lambda group: group.create_dataset("x", (2**40,), "f8", chunks=(8,)), "claims the shape"),
    ],
)
def test_files_that_reach_outside_or_overclaim_are_refused(path, tamper, cause):
    with forging(path) as file:
        tamper(file["group"])
    assert cause in refusal(path)


def test_the_callers_own_errors_are_not_blamed_on_the_file(path):
    with pytest.raises(KeyError), open_artifact(path, "ubm"):
        raise KeyError("a bug")


def test_a_file_that_has_lost_its_checksum_is_refused(path):
    with h5py.File(path) as sealed, h5py.File(path.with_name("repacked.h5"), "w") as copy:
        copy.attrs.update(sealed.attrs)
    assert "lost its checksum" in refusal(path.with_name("repacked.h5"))


def test_a_format_1_model_that_would_hang_hdf5_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("voxage.base.hdf5.SECONDS_TO_PARSE", 2)
    content = bytearray((ROOT / "tests/prediction/format_1/model.h5").read_bytes())
    # HDF5 steps through its heap of strings by each one's size, and here meets a size of zero.
    heap = content.index(b"GCOL")
    content[heap + 16 : heap + 32] = bytes(16)
    (tmp_path / "model.h5").write_bytes(content)
    assert "damaged" in refusal(tmp_path / "model.h5", "model")
