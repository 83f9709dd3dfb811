import os
import subprocess
import sys

import pytest

PROGRAM = """
import sys
from voxage.base.compiled import compiled

@compiled
def double(x):
    return 2 * x

print(double(21), sum(double.stats.cache_hits.values()), "scipy.linalg" in sys.modules)
"""


@pytest.mark.parametrize(("writable", "hits"), [(True, "1"), (False, "0")])
def test_code_is_cached_where_it_can_be_and_runs_where_it_cannot(tmp_path, writable, hits):
    script = tmp_path / "program.py"
    script.write_text(PROGRAM)
    # A file in a folder's place stops even the superuser from writing there.
    if not writable:
        (tmp_path / "__pycache__").touch()
    environment = os.environ | dict.fromkeys(["HOME", "XDG_CACHE_HOME"], str(script))
    environment.pop("NUMBA_CACHE_DIR", None)
    for _ in range(1 + writable):
        output = subprocess.check_output([sys.executable, script], env=environment, text=True)
    assert output.split() == ["42", hits, str(not writable)]
