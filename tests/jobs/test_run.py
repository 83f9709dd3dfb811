import json
import os
import shlex
import shutil
import signal
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import kaldi_launcher
from support.processes import is_alive, pid_in, wait_until
from support.tasks import act, count_blas_threads, start_hanging_step
from voxage.base.cores import usable_cores
from voxage.base.errors import VoxageError
from voxage.jobs.launch import Launch
from voxage.jobs.run import balance, run_tasks

KALDI = shlex.join([kaldi_launcher.__file__, "--mem", "4G"])


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    folder = tmp_path / "JOB's $HOME; é"
    folder.mkdir()
    (folder / "path.sh").touch()
    monkeypatch.chdir(folder)
    return folder


def run(*names, nj=2, cmd="local", log_dir="log", **options):
    paths = [Path(name) for name in names]
    run_tasks(act, paths, name="step", launch=Launch(nj, cmd, Path(log_dir)), **options)
    return [json.loads(path.read_text()) for path in paths]


def failure(*names, **options):
    with pytest.raises(VoxageError) as caught:
        run(*names, **options)
    return str(caught.value)


@given(st.lists(st.integers(0, 20), min_size=1, max_size=6), st.integers(1, 3))
def test_balance_is_near_the_best_sharing(costs, jobs):
    shares = balance(costs, jobs)
    best = min(
        max(
            sum(c for c, owner in zip(costs, owners, strict=True) if owner == job) for job in owners
        )
        for owners in product(range(jobs), repeat=len(costs))
    )
    assert sorted(index for share in shares for index in share) == list(range(len(costs)))
    assert len(shares) == min(jobs, len(costs)) and all(shares)
    assert max(sum(costs[index] for index in share) for share in shares) <= 4 / 3 * best


@pytest.mark.parametrize(
    ("cmd", "log_dir"), [("local", "my JOB logs"), (KALDI, "my JOB logs"), (KALDI, "exp/log")]
)
def test_every_launcher_runs_the_same_jobs(here, cmd, log_dir):
    a, b, c = run("a", "b", "c", costs=[1, 5, 1], threads=3, cmd=cmd, log_dir=log_dir)
    assert a["pid"] == c["pid"] != b["pid"]
    assert a["cwd"] == str(here)
    assert a["environment"]["NUMBA_NUM_THREADS"] == a["environment"]["OMP_NUM_THREADS"] == "3"
    assert Path(log_dir, "step.1.log").read_text() == "working on b\n"
    assert not list(here.rglob("*.partial"))


def test_jobs_are_capped_to_the_tasks_and_old_logs_go():
    run("a", "b", nj=8)
    assert {path.name for path in Path("log").iterdir()} == {"step.1.log", "step.2.log"}
    run("a", nj=8)
    assert {path.name for path in Path("log").iterdir()} == {"step.1.log"}


def test_no_tasks_start_nothing():
    assert run() == [] and not Path("log").exists()


def test_a_job_starts_without_heavy_imports():
    (seen,) = run("a")
    assert not {"numpy", "pydantic", "yaml", "rich"} & set(seen["modules"])


@pytest.mark.skipif(usable_cores() < 2, reason="one core cannot be oversubscribed")
def test_blas_keeps_to_the_job_s_threads(monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    launch = Launch(1, "local", Path("log"))
    run_tasks(count_blas_threads, [Path("threads")], name="blas", launch=launch)
    assert Path("threads").read_text() == "1"


def test_progress_counts_tasks_and_parts_of_a_lone_task(monkeypatch):
    shown = []

    @contextmanager
    def progress(label, total):
        def show(done):
            shown.append((done, total))
            if done == 50:
                Path("half.seen").touch()

        yield show

    monkeypatch.setattr("voxage.jobs.run.progress", progress)
    run("a", "b", "c")
    assert shown[-1] == (3, 3)
    run("half")
    assert (50, 100) in shown and shown[-1] == (100, 100)


def test_a_refusal_names_job_and_recording_and_spares_other_tasks():
    message = failure("refuse1", "a", "refuse2", "b", "c")
    assert "1 of 2 jobs failed" in message and "Job 1 failed" in message
    assert message.count("it is silent") == 2
    assert "recording: refuse1" in message and "recording: refuse2" in message
    assert "step.1.log" in message and "working on c" in message
    assert "Traceback" not in message + Path("log/step.1.log").read_text()
    assert all(Path(name).exists() for name in "abc")


@pytest.mark.parametrize(
    ("task", "cause"),
    [
        ("bug", "ZeroDivisionError: a bug"),
        ("crash", "SIGKILL"),
        ("quit", "ended early"),
        ("overtime", "reached its time limit"),
        pytest.param(
            "full",
            "No space left on device",
            marks=pytest.mark.skipif(not Path("/dev/full").exists(), reason="no /dev/full"),
        ),
    ],
)
def test_a_dead_job_is_explained(task, cause):
    message = failure(task)
    assert cause in message and f"while on recording {task}" in message


def test_a_disk_too_full_for_the_job_to_say_so_is_noticed(monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    assert "is full" in failure("quit")


def test_the_launcher_s_exit_status_counts_for_nothing():
    assert len(run("a", "b", cmd=f"{KALDI} --exit-with 1")) == 2
    assert "SIGKILL" in failure("a", "crash", cmd=f"{KALDI} --exit-with 0")
    lost = failure("a", "b", cmd=f"{KALDI} --skip 2")
    assert "Job 2 did not start" in lost and "0 / 2 failed" in lost


@pytest.mark.parametrize(
    ("cmd", "cause"),
    [
        ("quue.pl --mem 4G", "cannot find a program 'quue.pl'"),
        ("'a", "quotation"),
        ("local -x", "no options"),
    ],
)
def test_a_bad_launcher_is_refused(cmd, cause):
    assert cause in failure("a", cmd=cmd)


def test_a_kaldi_launcher_needs_path_sh():
    Path("path.sh").unlink()
    assert "./path.sh" in failure("a", cmd=KALDI)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_jobs_and_their_children_die_with_the_step(here, number):
    with start_hanging_step(here, "local") as step:
        pids = [pid_in(here / f"hang{job}.{kind}") for job in (1, 2) for kind in ("pid", "child")]
        assert all(map(is_alive, pids))
        os.kill(step.pid, number)
    wait_until(lambda: not any(map(is_alive, pids)))
    assert number == signal.SIGKILL or not list(here.rglob("*.partial"))
