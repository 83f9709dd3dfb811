"""Steps that run as forks of the runner, and those that must not."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from support.processes import is_alive, pid_in, wait_until
from support.toy_recipe import write_toy_recipe

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its steps")

STEP = "make_mfcc.py --nj 1 probe features"


@pytest.fixture
def recipe(tmp_path):
    return write_toy_recipe(tmp_path / "recipe")


def start(recipe, probe, *lines):
    """Run `lines` as stage 2. Reading the data directory probe/ runs that command in a job."""
    (recipe / "probe").mkdir()
    (recipe / "probe/wav.scp").write_text(f"a {probe} |\n")
    (recipe / "probe/utt2spk").write_text("a a\n")
    with (recipe / "02_toy.sh").open("a") as script:
        print(*lines, sep="\n", file=script)
    command = [recipe / "run.sh", "--stop-stage", "2"]
    return subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, preexec_fn=heed_ctrl_c
    )


def heed_ctrl_c():
    """Tests that were started in the background inherit an ignored SIGINT."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def parent_of(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[1])


def test_only_a_plain_call_is_forked_and_it_keeps_its_streams_and_status(recipe):
    prefixes = ["", "timeout 600", "nice", "TZ=Pacific/Apia"]
    lines = [f"{prefix} {STEP} 2>> messages || echo $? >> statuses" for prefix in prefixes]
    probe = "tr '\\0' ' ' < /proc/$PPID/cmdline >> programs; echo $TZ >> programs"
    with start(recipe, probe, *lines) as run:
        output = run.stdout.read()
    assert run.returncode == 0, output
    programs = (recipe / "programs").read_text().splitlines()
    assert ["run_recipe.py" in each for each in programs] == [True, False, False, False]
    assert programs[-1].endswith("Pacific/Apia")
    assert (recipe / "statuses").read_text().split() == ["1"] * 4
    assert (recipe / "messages").read_text().count("1 recording cannot be used") == 4
    assert "cannot be used" not in output


def test_ctrl_c_tidies_up_without_a_traceback(recipe):
    with start(recipe, "echo $PPID > job; exec sleep 600", STEP) as run:
        job = pid_in(recipe / "job")
        run.send_signal(signal.SIGINT)
        output = run.stdout.read()
    assert run.returncode == 130 and "Traceback" not in output
    assert not is_alive(job) and not list(recipe.rglob("*.partial"))


@pytest.mark.parametrize("victim", ["runner", "stand_in", "fork"])
def test_a_step_ends_with_any_of_its_processes(recipe, victim):
    probe = "echo $PPID > job; echo $$ > reader; exec sleep 600"
    with start(recipe, probe, f"{STEP} & echo $! > stand_in; wait $!") as run:
        job, reader, stand_in = (pid_in(recipe / name) for name in ("job", "reader", "stand_in"))
        pids = {"runner": run.pid, "stand_in": stand_in, "fork": parent_of(job)}
        assert parent_of(pids["fork"]) == run.pid
        os.kill(pids[victim], signal.SIGKILL)
        output = run.stdout.read()
    wait_until(lambda: not any(map(is_alive, [job, reader, *pids.values()])))
    assert victim == "runner" or ("Killed" in output and "Stage 2 failed" in output)
