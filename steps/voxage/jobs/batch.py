"""The files through which a step hands tasks to its jobs and hears back from them."""

import pickle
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

# Every launcher runs `sh job.sh N`. All else is in here, where no launcher can re-parse or drop it.
# The shell outlives SIGTERM, so that it can record how Python ended.
SCRIPT = """\
export {status_variable}={folder}/"$1".status {threads} PYTHONUNBUFFERED=1
unset {terminal_variable}
trap : INT TERM
echo '["started", null]' >> "${status_variable}" || exit
cd {directory} && {run_job} {folder}/"$1".tasks
status=$?
echo "[\\"exit\\", $status]" >> "${status_variable}"
exit $status
"""


@dataclass(frozen=True)
class Batch:
    """Jobs 1 to `len(statuses)` of one call of `run_tasks`."""

    name: str
    folder: Path
    threads: int
    statuses: list[JobStatus]

    @property
    def script(self) -> Path:
        return self.folder / "job.sh"

    @property
    def log_dir(self) -> Path:
        return self.folder.parent

    @property
    def launcher_log(self) -> Path:
        return self.folder / "launcher.log"

    def log(self, job: int | str) -> Path:
        return self.log_dir / f"{self.name}.{job}.log"


@contextmanager
def writing_batch(
    function: Callable[[Any], object],
    shards: Sequence[Sequence[Any]],
    name: str,
    log_dir: Path,
    threads: int,
) -> Iterator[Batch]:
    """Yield the batch, then remove it. A job that outlives its batch stops after its task."""
    log_dir.mkdir(parents=True, exist_ok=True)
    for old_log in log_dir.glob(f"{name}.[0-9]*.log"):
        old_log.unlink()
    # Only its owner can write in this folder, which is what makes the pickles safe to load.
    folder = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, f".{name}.", log_dir)).absolute()
    try:
        batch = Batch(name, folder, threads, [])
        for job, shard in enumerate(shards, start=1):
            tasks = pickle.dumps(sys.path) + pickle.dumps((function, shard))
            (folder / f"{job}.tasks").write_bytes(tasks)
            batch.statuses.append(JobStatus(folder / f"{job}.status"))
            batch.statuses[-1].path.touch()
        batch.script.write_text(_script(folder, threads), errors="surrogateescape")
        yield batch
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _script(folder: Path, threads: int) -> str:
    return SCRIPT.format(
        status_variable=STATUS_VARIABLE,
        terminal_variable=TERMINAL_VARIABLE,
        threads=" ".join(f"{variable}={threads}" for variable in THREAD_VARIABLES),
        folder=shlex.quote(str(folder)),
        directory=shlex.quote(str(Path.cwd())),
        run_job=shlex.join([sys.executable, str(locate("steps") / "run_job.py")]),
    )
