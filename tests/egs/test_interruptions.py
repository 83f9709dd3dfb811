"""Killed, failed and resumed runs end with the results of an undisturbed one."""

import os
import random
import re
import resource
import signal
import subprocess
import time

import pytest

from support.processes import wait_until
from support.recipes import CHILDREN, SMALL, overrides, run_recipe, stamps
from support.slurm import slurm_cluster

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("interruptions")]

STAGES = range(1, 8)
# Each round kills every stage once. 15 rounds give over 100 points.
ROUNDS = range(int(os.environ.get("VOXAGE_KILL_ROUNDS", "1")))


def outcome(work):
    names = ("results.tsv", "predictions/baseline.tsv", "predictions/utterances/baseline.tsv")
    return [(work / "exp" / name).read_text() for name in names]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    """Its results, and how long each stage took."""
    work = tmp_path_factory.mktemp("undisturbed")
    output = run_recipe(CHILDREN, work, settings=SMALL)
    seconds = dict(re.findall(r"Stage (\d) took ([\d.]+) s", output))
    return outcome(work), {int(stage): float(taken) for stage, taken in seconds.items()}


def kill_during(work, stage, delay, nj):
    """Return whether the run was still in that stage when it and its steps got SIGKILL."""
    command = [CHILDREN / "run.sh", "--work-dir", work, "--nj", str(nj), *overrides(SMALL)]
    command += ["--stage", str(max(1, stage - 1)), "--stop-stage", str(stage)]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True
    ) as run:
        printed = []
        for line in run.stdout:
            printed.append(line)
            if line.startswith(f"Stage {stage}:"):
                break
        else:
            pytest.fail("".join(printed))
        time.sleep(delay)
        was_running = run.poll() is None
        subprocess.run(["pkill", f"-{signal.SIGKILL:d}", "--session", str(run.pid)])
    wait_until(lambda: subprocess.run(["flock", "-n", work / "exp/.lock", "true"]).returncode == 0)
    return was_running


@pytest.mark.parametrize("seed", ROUNDS)
def test_a_run_that_is_killed_in_every_stage_resumes_to_the_same_results(
    undisturbed, tmp_path, seed
):
    expected, seconds = undisturbed
    rng = random.Random(seed)
    hits = [
        kill_during(tmp_path, stage, rng.uniform(0, 0.9 * seconds[stage]), rng.choice([1, 2, 3]))
        for stage in STAGES
    ]
    finished = stamps(tmp_path / "exp")
    run_recipe(CHILDREN, tmp_path, settings=SMALL)
    print(f"killed in {sum(hits)} of {len(hits)} stages")
    assert sum(hits) >= 3
    assert outcome(tmp_path) == expected
    assert stamps(tmp_path / "exp") == finished
    assert not list(tmp_path.rglob("*.partial"))


def test_a_full_disk_keeps_the_earlier_model_and_the_run_resumes(undisturbed, tmp_path):
    run_recipe(CHILDREN, tmp_path, "--stop-stage", 5, settings=SMALL | {"regressor.kernel": "rbf"})
    model = (tmp_path / "exp/model.h5").read_bytes()
    limit = len(model) // 3
    failed = subprocess.run(
        [
            CHILDREN / "run.sh",
            "--work-dir",
            tmp_path,
            "--stage",
            "5",
            "--unset",
            "regressor.kernel",
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert failed.returncode and "Free some space" in failed.stdout + failed.stderr
    assert "Traceback" not in failed.stdout + failed.stderr
    assert (tmp_path / "exp/model.h5").read_bytes() == model
    run_recipe(CHILDREN, tmp_path, "--stage", 5, "--unset", "regressor.kernel")
    assert outcome(tmp_path) == undisturbed[0]


def test_on_slurm_a_failed_job_is_explained_and_only_its_work_is_redone(undisturbed, tmp_path):
    work, trap = tmp_path / "work dir", tmp_path / "trap"
    run_recipe(CHILDREN, work, "--stop-stage", 1, settings=SMALL)
    # While the trap exists, reading this recording kills the job that reads it.
    scp = work / "data/test/wav.scp"
    *lines, last = scp.read_text().splitlines()
    key, path = last.split(maxsplit=1)
    script = tmp_path / "read.sh"
    script.write_text(
        f"if [ -e {trap} ]; then\n"
        '  job=$$; until grep -qa run_job "/proc/$job/cmdline"; do\n'
        "    job=$(($(ps -o ppid= $job)))\n"
        "  done\n"
        '  kill -9 "$job"\n'
        f'fi\ncat "{path}"\n'
    )
    scp.write_text("\n".join([*lines, f"{key} bash {script} |\n"]))
    trap.touch()

    with slurm_cluster():
        options = ["--stage", 2, "--cmd", "slurm", "--nj", 2]
        output = run_recipe(CHILDREN, work, *options, ok=False)
        assert re.search(r"job [12]", output, re.IGNORECASE) and "read.sh" in output
        finished = stamps(work / "exp")
        trap.unlink()
        output = run_recipe(CHILDREN, work, *options)
    assert 0 < int(re.search(r"(\d+) recordings to extract", output)[1]) < 10
    assert finished.items() < stamps(work / "exp").items()
    assert outcome(work) == undisturbed[0]
