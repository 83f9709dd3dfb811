"""The scripts as a user starts them: each run is a process of its own."""

import os
import pty
import signal
import subprocess

import pytest

from support.processes import is_alive, pid_in, wait_until
from support.toy_recipe import origin_of, write_toy_recipe


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus").mkdir()
    return write_toy_recipe(tmp_path / "my recipe")


def run(*command):
    return subprocess.run(command, capture_output=True, text=True)


def test_a_stage_script_runs_alone_with_the_same_options(recipe, tmp_path):
    options = ["--corpus", "mine", "--corpus-dir", "corpus", "--work-dir", "work"]
    done = run("my recipe/01_prepare_data.sh", *options)
    assert done.returncode == 0, done.stderr
    assert origin_of(tmp_path / "work/data/train") == ("prepare_mine", str(tmp_path / "corpus"))
    assert [log.name for log in tmp_path.glob("work/exp/log/*.log")] == ["01_prepare_data.log"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--stage", "2"], "stage 1"),
        (["--set", "reducers=[pcaa]"], "Did you mean 'pca'?"),
        (["--set", "ubm.componets=2"], "Did you mean 'components'?"),
    ],
)
def test_a_refusal_is_short_and_leaves_nothing_behind(recipe, arguments, cause):
    (recipe / "03_toy.sh").rename(recipe / "05_toy.sh")  # the stage that needs reducers
    done = run(recipe / "run.sh", *arguments)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert cause.lower() in done.stderr.lower().replace("--", "")
    assert not (recipe / "exp").exists()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_one_run_at_a_time_and_a_killed_one_leaves_no_lock(recipe, tmp_path, number):
    (tmp_path / "corpus/fault").write_text("hang")
    command = [recipe / "run.sh", "--corpus", "mine", "--corpus-dir", "corpus"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as first:
        step = pid_in(recipe / "preparer.pid")
        second = run(*command)
        first.send_signal(number)
    assert second.returncode == 1 and f"Another run (process {first.pid} " in second.stderr
    wait_until(lambda: not is_alive(step))

    (tmp_path / "corpus/fault").unlink()
    third = run(recipe / "run.sh")
    assert third.returncode == 0 and "corpus: mine" in third.stderr


def test_stages_are_told_of_the_terminal(recipe):
    controller, terminal = pty.openpty()
    subprocess.run([recipe / "run.sh"], stdout=subprocess.DEVNULL, stderr=terminal, check=True)
    assert (recipe / "exp/2.seen").read_text().splitlines()[-1] == os.ttyname(terminal)
    os.close(controller)
    os.close(terminal)
