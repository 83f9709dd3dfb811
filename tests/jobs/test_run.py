import json
import os
import shlex
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from support import kaldi_launcher
from support.processes import is_alive, pid_in, wait_until
from support.tasks import act, count_blas_threads, start_hanging_step
from voxage.base.cores import usable_cores
from voxage.base.dry_run import DRY_RUN, StaleError
from voxage.base.errors import VoxageError
from voxage.jobs.launch import RECIPE_VARIABLE, Launch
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
    ("cmd", "log_dir"),
    [
        ("local", "my JOB logs"),
        (KALDI, "my JOB logs"),
        (KALDI, "exp/log"),
        (f"{KALDI} --like-run-pl", "exp/log"),
    ],
)
def test_every_launcher_runs_the_same_jobs(here, cmd, log_dir):
    a, b, c = run("a", "b", "c", costs=[1, 5, 1], threads=3, cmd=cmd, log_dir=log_dir)
    assert a["pid"] == c["pid"] != b["pid"]
    assert a["cwd"] == str(here)
    assert a["environment"]["NUMBA_NUM_THREADS"] == a["environment"]["OMP_NUM_THREADS"] == "3"
    assert Path(log_dir, "step.1.log").read_text() == "working on b\n"
    assert not list(here.parent.rglob("*.partial"))


def test_jobs_are_capped_to_the_tasks_and_old_logs_go():
    run("a", "b", nj=8)
    assert {path.name for path in Path("log").iterdir()} == {"step.1.log", "step.2.log"}
    run("a", nj=8)
    assert {path.name for path in Path("log").iterdir()} == {"step.1.log"}


def test_no_tasks_start_nothing():
    assert run() == [] and not Path("log").exists()


def test_a_dry_run_with_tasks_is_stale_and_writes_nothing():
    token = DRY_RUN.set(True)
    try:
        assert run() == []
        with pytest.raises(StaleError):
            run("a")
    finally:
        DRY_RUN.reset(token)
    assert not Path("log").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")
def test_a_local_job_imports_nothing_again():
    (seen,) = run("a")
    assert "hypothesis" in seen["modules"]


def test_beside_other_threads_a_job_starts_afresh_without_heavy_imports():
    with ThreadPoolExecutor(1) as pool:
        (seen,) = pool.submit(run, "a").result()
    assert not {"numpy", "pydantic", "yaml", "rich"} & set(seen["modules"])


@pytest.mark.skipif(usable_cores() < 2, reason="one core cannot be oversubscribed")
@pytest.mark.parametrize("cmd", ["local", f"{KALDI} --like-run-pl"])
def test_blas_keeps_to_the_job_s_threads(monkeypatch, cmd):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    launch = Launch(1, cmd, Path("log"))
    count_blas_threads(Path("threads"))
    with threadpool_limits(2):
        run_tasks(count_blas_threads, [Path("threads")], name="blas", launch=launch)
    assert Path("threads").read_text() == "1"


@pytest.mark.parametrize(
    ("options", "threads"),
    [("", 1), ("--num-threads 4", 4), ("--num-threads=3 -l gpu=1", 3), ("-pe smp 6", 6)],
)
def test_a_job_has_the_threads_that_its_launcher_reserves(options, threads):
    assert Launch(8, f"{KALDI} {options}", Path()).threads_per_job(2) == threads


def test_with_no_tasks_the_launcher_need_not_exist():
    assert Launch(8, "gone.pl --num-threads 4", Path()).threads_per_job(0) == 1


def test_local_jobs_share_out_the_cores(monkeypatch):
    monkeypatch.setattr("voxage.jobs.launch.usable_cores", lambda: 8)
    shares = [Launch(nj, "local", Path()).threads_per_job(2) for nj in (1, 6, 64)]
    assert shares == [1, 3, 4]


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
        ("segfault", "SIGSEGV"),
        ("hungry", "Out of memory"),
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


def test_a_kaldi_launcher_sources_path_sh_here_and_can_do_without(here):
    Path("path.sh").write_text('export SOURCED_IN="$PWD"')
    assert run("a", cmd=KALDI)[0]["environment"]["SOURCED_IN"] == str(here)
    Path("path.sh").unlink()
    assert run("b", cmd=KALDI)


def test_a_launcher_that_drops_the_environment_keeps_the_arithmetic_and_the_caches(monkeypatch):
    kept = {"OPENBLAS_CORETYPE": "Haswell", "MKL_CBWR": "AVX2", "HF_HOME": "/my models/$JOB's"}
    for name, value in (kept | {"NUMBA_CACHE_DIR": "/login", "HF_TOKEN": "secret"}).items():
        monkeypatch.setenv(name, value)
    Path("path.sh").write_text("export NUMBA_CACHE_DIR=/node")
    seen = run("a", cmd=KALDI)[0]["environment"]
    assert seen.items() >= kept.items()
    assert seen["NUMBA_CACHE_DIR"] == "/node" and "HF_TOKEN" not in seen


@pytest.mark.parametrize("work_dir", ["plain", "with space"])
def test_a_kaldi_launcher_finds_the_nearest_conf(tmp_path, monkeypatch, work_dir):
    def write_conf(folder):
        (folder / "conf").mkdir(parents=True)
        (folder / "conf/slurm.conf").write_text(f"export CONF='{folder.name}'")
        (folder / "path.sh").touch()

    def conf_in_use():
        return run("a", cmd=KALDI)[0]["environment"]["CONF"]

    write_conf(tmp_path / "recipe")
    monkeypatch.setenv(RECIPE_VARIABLE, str(tmp_path / "recipe"))
    (tmp_path / work_dir).mkdir()
    monkeypatch.chdir(tmp_path / work_dir)
    Path("path.sh").touch()
    assert conf_in_use() == "recipe"
    write_conf(tmp_path / work_dir)
    assert conf_in_use() == work_dir
    assert not list(tmp_path.rglob("*.partial"))


@pytest.mark.parametrize("log_dir", ["exp/log", "my logs"])
def test_the_scheduler_s_reason_is_shown_though_the_launcher_hangs(tmp_path, monkeypatch, log_dir):
    monkeypatch.setattr("voxage.jobs.waiting.SECONDS_FOR_LAST_WORDS", 0)
    monkeypatch.setattr("voxage.jobs.waiting.SECONDS_BETWEEN_READING_LOGS", 0)
    monkeypatch.chdir(tmp_path)
    Path("path.sh").touch()
    message = failure("crash", "evicted", cmd=KALDI, log_dir=log_dir)
    assert "Job 1, while on recording crash, was killed by SIGKILL" in message
    assert "Job 2, while on recording evicted, ran out of memory" in message
    assert "Job 702 exceeded memory limit" in message
    assert "exceeded" not in failure("crash", cmd=KALDI, log_dir=log_dir)


def test_a_killed_job_does_not_ask_its_launcher_for_a_retry():
    assert "2 / 3 failed" in failure("crash1", "crash2", "a", nj=3, cmd=f"{KALDI} --skip 3")


def test_a_refused_submission_gives_its_cause_once():
    message = failure(*"abcdef", nj=6, cmd=f"{KALDI} --refuse 'sbatch: invalid account'")
    assert message.startswith("step: no job started.") and "Job " not in message
    assert "sbatch: invalid account" in message


@pytest.mark.parametrize("cmd", ["local", KALDI])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_jobs_and_their_children_die_with_the_step(here, number, cmd):
    with start_hanging_step(here, cmd) as step:
        pids = [pid_in(here / f"hang{job}.{kind}") for job in (1, 2) for kind in ("pid", "child")]
        assert all(map(is_alive, pids))
        os.kill(step.pid, number)
    wait_until(lambda: not any(map(is_alive, pids)))
    assert number == signal.SIGKILL or not list(here.rglob("*.partial"))
