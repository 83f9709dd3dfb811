"""path.sh in a copy of the checkout, with a pip that only notes its calls."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
ENVIRONMENT = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin"}
NOTING_PIP = """\
#!/bin/sh
echo "$*" >> calls
sleep 0.2
test ! -e offline
"""


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "my checkout"
    names = ("path.sh", "pyproject.toml", "constraints.txt", "steps/setup_venv.py")
    for name in (*names, "egs/children_age/path.sh"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, root / name)
    (root / ".venv/bin").mkdir(parents=True)
    (root / ".venv/bin/pip").touch()
    (root / ".venv/bin/python").write_text(NOTING_PIP)
    (root / ".venv/bin/python").chmod(0o755)
    return root


def start(checkout, script, path_sh="path.sh"):
    command = ["bash", "-c", script, "bash", checkout / path_sh]
    return subprocess.Popen(
        command, cwd="/", env=ENVIRONMENT, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )


def source(checkout, script='. "$1"', path_sh="path.sh"):
    return start(checkout, script, path_sh).communicate()


def installs(checkout):
    return (checkout / "calls").read_text().splitlines()


@pytest.mark.parametrize("path_sh", ["path.sh", "egs/children_age/path.sh"])
def test_it_puts_voxage_and_the_steps_on_path_once_from_any_directory(checkout, path_sh):
    path, _ = source(checkout, 'set -euo pipefail; . "$1"; . "$1"; echo -n "$PATH"', path_sh)
    assert path == f"{checkout}/.venv/bin:{checkout}/steps:{ENVIRONMENT['PATH']}"


def test_it_leaves_the_caller_s_shell_alone(checkout):
    state = 'set +o; shopt; pwd; echo "$@"; trap; compgen -v | grep "^[a-z]"; echo ---'
    output, _ = source(checkout, f'{state}; . "$1"; {state}')
    before, after, _ = output.split("---\n")
    assert before == after


def test_many_jobs_at_once_install_once(checkout):
    jobs = [start(checkout, '. "$1" && echo ready') for _ in range(6)]
    assert [job.communicate()[0] for job in jobs] == ["ready\n"] * 6
    assert len(installs(checkout)) == 1


def test_new_dependencies_update_the_venv_in_place(checkout):
    source(checkout)
    (checkout / ".venv/a_plugin").touch()
    source(checkout)
    assert len(installs(checkout)) == 1
    with (checkout / "constraints.txt").open("a") as constraints:
        constraints.write("more==1\n")
    source(checkout)
    assert len(installs(checkout)) == 2 and (checkout / ".venv/a_plugin").exists()


def test_an_up_to_date_checkout_is_not_written_to(checkout):
    source(checkout)
    (checkout / ".venv.lock").unlink()
    before = {path: os.lstat(path).st_mtime_ns for path in checkout.rglob("*")}
    source(checkout)
    assert {path: os.lstat(path).st_mtime_ns for path in checkout.rglob("*")} == before


def test_a_failed_set_up_spares_the_shell_and_is_tried_again(checkout):
    (checkout / "offline").touch()
    output, message = source(checkout, '. "$1"; echo "$? ${voxage_root-}"')
    assert output == "1 \n" and "could not set up" in message and "Traceback" not in message
    (checkout / "offline").unlink()
    assert source(checkout, '. "$1"; echo $?')[0] == "0\n"
