import json
import signal
from pathlib import Path

import pytest

from support.processes import is_alive, pid_in, wait_until
from support.slurm import MAX_ARRAY_SIZE, PARTITION, queued_jobs, slurm  # noqa: F401
from support.tasks import act, start_hanging_step
from voxage.base.errors import VoxageError
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.jobs.slurm import SlurmSettings, load_slurm_settings


def write_settings(folder, text):
    (folder / "conf").mkdir(parents=True)
    (folder / "conf" / "slurm.yaml").write_text(text)
    return folder


def test_the_shared_settings_name_no_site(tmp_path):
    assert load_slurm_settings(tmp_path) == SlurmSettings()


def test_the_nearest_settings_win_and_a_time_stays_a_time(tmp_path):
    work = write_settings(tmp_path / "work", "time: 1:30:00")
    recipe = write_settings(tmp_path / "recipe", "partition: long")
    assert load_slurm_settings(work, recipe) == SlurmSettings(time="1:30:00")
    assert load_slurm_settings(tmp_path, recipe).partition == "long"


def test_a_misspelt_setting_is_refused(tmp_path):
    with pytest.raises(VoxageError, match=r"line 1: mem: .*'memory'"):
        load_slurm_settings(write_settings(tmp_path, "mem: 4G"))


@pytest.mark.slow
@pytest.mark.xdist_group("slurm")
@pytest.mark.usefixtures("slurm")
class TestOnACluster:
    @pytest.fixture(autouse=True)
    def here(self, tmp_path, monkeypatch):
        folder = tmp_path / "100%a 'odd' name"
        folder.mkdir()
        monkeypatch.chdir(folder)
        return folder

    def run(self, *names, cmd="slurm"):
        run_tasks(act, list(map(Path, names)), name="step", launch=Launch(50, cmd, Path("log")))

    def test_tasks_run_as_one_array_with_the_settings(self, here):
        write_settings(here, f"partition: {PARTITION}\nmemory: 200M\ntime: 0:05:00")
        self.run("a", "b", "c")
        seen = [json.loads(Path(name).read_text())["environment"] for name in "abc"]
        assert [job["SLURM_ARRAY_TASK_ID"] for job in seen] == ["1", "2", "3"]
        assert len({job["SLURM_ARRAY_JOB_ID"] for job in seen}) == 1
        assert seen[0]["SLURM_MEM_PER_NODE"] == "200"
        assert Path("log/step.2.log").read_text() == "working on b\n"

    def test_failures_are_explained(self):
        with pytest.raises(VoxageError) as caught:
            self.run("a", "refuse", "crash")
        message = str(caught.value)
        assert "2 of 3 jobs failed" in message and "recording: refuse" in message
        assert "Job 3, while on recording crash, was killed by SIGKILL" in message

    def test_a_refused_submission_shows_what_sbatch_said(self):
        with pytest.raises(VoxageError) as caught:
            self.run("a", "b", "c", cmd="slurm --partition=nowhere")
        first, second, third, *_ = str(caught.value).splitlines()
        assert (first, second) == ("step: no job started.", "The launcher said:")
        assert "invalid partition" in third and "Job " not in str(caught.value)

    def test_jobs_keep_the_environment_that_a_site_would_drop(self, monkeypatch):
        monkeypatch.setenv("SBATCH_EXPORT", "NONE")
        monkeypatch.setenv("HF_HOME", "/models")
        self.run("a")
        assert json.loads(Path("a").read_text())["environment"]["HF_HOME"] == "/models"

    def test_an_array_is_no_larger_than_the_cluster_allows(self):
        self.run(*"abcdef")
        assert all(Path(name).exists() for name in "abcdef")
        assert len(list(Path("log").iterdir())) == MAX_ARRAY_SIZE - 1

    def test_reserved_threads_are_counted(self, here):
        def threads(cmd):
            return Launch(8, cmd, here).threads_per_job(1)

        assert (threads("slurm"), threads("slurm -c 2"), threads("slurm -c3")) == (1, 2, 3)
        write_settings(here, "options: [--cpus-per-task=4]")
        assert (threads("slurm"), threads("slurm --cpus-per-task 2")) == (4, 2)

    @pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
    def test_ending_the_step_cancels_its_jobs(self, here, number):
        with start_hanging_step(here, "slurm") as step:
            job = pid_in(here / "hang1.pid")
            assert queued_jobs()
            step.send_signal(number)
        wait_until(lambda: not queued_jobs() and not is_alive(job))
