"""Start a batch's jobs here, on Slurm, or through a Kaldi launcher."""

import os
import re
import subprocess
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from voxage.base.atomic import PARTIAL_SUFFIX
from voxage.base.errors import VoxageError
from voxage.jobs.batch import Batch
from voxage.jobs.group import ProcessGroup
from voxage.jobs.launch import LOCAL, SLURM, launcher_words

StillRunning = Callable[[], bool]


def launching(batch: Batch, cmd: str) -> AbstractContextManager[StillRunning]:
    """Start the jobs, and give a function that tells whether any may still be at work.

    Leaving the block by an exception cancels them.
    """
    program, *options = launcher_words(cmd)
    if program == LOCAL:
        return _local(batch)
    return _slurm(batch, options) if program == SLURM else _kaldi(batch, [program, *options])


@contextmanager
def _local(batch: Batch) -> Iterator[StillRunning]:
    with ProcessGroup() as group:
        for job in range(1, len(batch.statuses) + 1):
            _start(group, ["sh", str(batch.script), str(job)], batch.log(job))
        yield group.running


@contextmanager
def _slurm(batch: Batch, options: list[str]) -> Iterator[StillRunning]:
    from voxage.jobs.slurm import sbatch_command

    # A name of its own lets the array be cancelled even before sbatch has told its id.
    job_name = f"{batch.name}-{uuid.uuid4().hex[:8]}"
    command = sbatch_command(batch, job_name, options)
    with ProcessGroup(cancel=["scancel", f"--name={job_name}"]) as group:
        _start(group, command, batch.launcher_log)
        # sbatch --wait may take half a minute to notice the end, so the jobs' own word comes first.
        yield lambda: group.running() and not all(job.is_over for job in batch.statuses)


@contextmanager
def _kaldi(batch: Batch, launcher: list[str]) -> Iterator[StillRunning]:
    if not Path("path.sh").is_file():
        raise VoxageError(
            f"A Kaldi launcher sources ./path.sh, and {Path.cwd()} has none. "
            "Start from a work directory, or make an empty one: touch path.sh"
        )
    with _plain_path(batch.log_dir) as log_dir, ProcessGroup() as group:
        log = log_dir / batch.log("JOB").name
        script = log_dir / batch.script.relative_to(batch.log_dir)
        jobs = f"JOB=1:{len(batch.statuses)}"
        _start(group, [*launcher, jobs, str(log), "sh", str(script), "JOB"], batch.launcher_log)
        yield group.running


def _start(group: ProcessGroup, command: list[str], log: Path) -> None:
    with log.open("wb") as file:
        group.start(command, stdout=file, stderr=subprocess.STDOUT)


@contextmanager
def _plain_path(folder: Path) -> Iterator[Path]:
    """Yield a way to the folder that survives the launcher's shell and its replacing of JOB."""
    relative = os.path.relpath(folder.resolve())
    if re.fullmatch(r"[\w.][\w./-]*", relative, re.ASCII) and "JOB" not in relative:
        yield Path(relative)
        return
    link = Path(f".log.{uuid.uuid4().hex[:8]}{PARTIAL_SUFFIX}")
    link.symlink_to(folder)
    try:
        yield link
    finally:
        link.unlink()
