import os
import subprocess
import sys

from voxage.base.hdf5 import create_artifact
from voxage.base.verified import sharing_verified

OPEN = """
import sys
from voxage.base import hdf5
digest = hdf5.file_digest
hdf5.file_digest = lambda *arguments: print("read") or digest(*arguments)
with hdf5.open_artifact(sys.argv[1], None):
    pass
"""


def test_the_steps_of_a_run_verify_a_file_once_unless_it_changes(tmp_path):
    def step():
        return subprocess.run([sys.executable, "-c", OPEN, path], capture_output=True, text=True)

    path = tmp_path / "a.h5"
    with create_artifact(path, "features", "", {}) as file:
        file["frames"] = [1.0, 2.0]
    with sharing_verified(tmp_path):
        assert [step().stdout for _ in range(2)] == ["read\n", ""]
        written = path.stat()
        path.write_bytes(path.read_bytes()[:-1] + b"!")
        os.utime(path, ns=(written.st_atime_ns, written.st_mtime_ns))
        assert "checksum does not match" in step().stderr
    assert list(tmp_path.iterdir()) == [path]
