"""The files through which a step hands tasks to its jobs and hears back from them."""

import os
import pickle
import re
import shlex
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from voxage.base.atomic import PARTIAL_SUFFIX
from voxage.base.console import TERMINAL_VARIABLE
from voxage.base.locate import locate
from voxage.jobs.status import STATUS_VARIABLE, JobStatus

THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
)
# Kaldi's slurm.pl passes on PATH alone. These choose the arithmetic, or say where things are kept.
CARRIED_VARIABLES = re.compile(
    r"(OPENBLAS|MKL|NPY|NUMBA|VOXAGE)_\w+|HF_(HOME|HUB_CACHE|HUB_OFFLINE|ENDPOINT)|XDG_CACHE_HOME",
    re.ASCII,
)

# Every launcher runs `sh job.sh N`. All else is in here, where no launcher can re-parse or drop it.
# The shell outlives SIGTERM, so that it can record how Python ended. It does not pass that status
# on, since Kaldi's launchers take 137 as a request to retry.
SCRIPT = """\
{carried}
export {status_variable}={folder}/"$1".status {variables}
unset {terminal_variable}
trap : INT TERM
echo "[\\"started\\", \\"${{SLURM_JOB_ID-}}\\"]" >> "${status_variable}" || exit 1
cd {directory} && {run_job} {folder}/"$1".tasks
status=$?
echo "[\\"exit\\", $status]" >> "${status_variable}"
[ $status = 0 ]
"""


@dataclass(frozen=True)
class Job:
    """Jobs count from 1."""

    number: int
    tasks: Sequence[Any]
    status: JobStatus


@dataclass(frozen=True)
class Batch:
    """The jobs of one call of `run_tasks`."""

    name: str
    folder: Path
    function: Callable[[Any], object]
    jobs: list[Job]
    threads: int

    @property
    def log_dir(self) -> Path:
        return self.folder.parent

    @property
    def launcher_log(self) -> Path:
        return self.folder / "launcher.log"

    @property
    def queue_logs(self) -> list[Path]:
        """Kaldi's launchers keep the scheduler's messages beside a folder named log, or in it."""
        folders = (self.log_dir.parent, self.log_dir)
        return [folder / "q" / f"{self.name}.log" for folder in folders]

    @property
    def variables(self) -> dict[str, str]:
        return dict.fromkeys(THREAD_VARIABLES, str(self.threads)) | {"PYTHONUNBUFFERED": "1"}

    def log(self, job: int | str) -> Path:
        return self.log_dir / f"{self.name}.{job}.log"

    def write_script(self) -> Path:
        """Store the tasks for jobs that start afresh, and return the script that runs one job."""
        for job in self.jobs:
            tasks = pickle.dumps(sys.path) + pickle.dumps((self.function, job.tasks))
            (self.folder / f"{job.number}.tasks").write_bytes(tasks)
        text = SCRIPT.format(
            carried="\n".join(
                f'[ "${{{name}+set}}" ] || export {name}={shlex.quote(value)}'
                for name, value in os.environ.items()
                if CARRIED_VARIABLES.fullmatch(name)
            ),
            status_variable=STATUS_VARIABLE,
            terminal_variable=TERMINAL_VARIABLE,
            variables=" ".join(f"{name}={value}" for name, value in self.variables.items()),
            folder=shlex.quote(str(self.folder)),
            directory=shlex.quote(str(Path.cwd())),
            run_job=shlex.join([sys.executable, str(locate("steps") / "run_job.py")]),
        )
        script = self.folder / "job.sh"
        script.write_text(text, errors="surrogateescape")
        return script


@contextmanager
def open_batch(
    function: Callable[[Any], object],
    shards: Sequence[Sequence[Any]],
    name: str,
    log_dir: Path,
    threads: int,
) -> Iterator[Batch]:
    """Yield the batch, then remove it. A job that outlives its batch stops after its task."""
    # The name may come from a user's folder, and goes unquoted through Kaldi's launchers.
    name = re.sub(r"[^\w.-]", "_", name).replace("JOB", "job")
    log_dir.mkdir(parents=True, exist_ok=True)
    for old_log in log_dir.glob(f"{name}.[0-9]*.log"):
        old_log.unlink()
    # Only its owner can write in this folder, which is what makes the pickles safe to load.
    folder = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, f".{name}.", log_dir)).absolute()
    try:
        jobs = [
            Job(number, shard, JobStatus(folder / f"{number}.status"))
            for number, shard in enumerate(shards, start=1)
        ]
        for job in jobs:
            job.status.path.touch()
        yield Batch(name, folder, function, jobs, threads)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
