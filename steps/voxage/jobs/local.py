"""Jobs on this machine. They are forks of the step, which has already imported what they need."""

import gc
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import wait

from threadpoolctl import threadpool_limits

from voxage.base.console import TERMINAL_VARIABLE
from voxage.jobs.batch import Batch, Job
from voxage.jobs.group import ProcessGroup, can_fork
from voxage.jobs.status import STATUS_VARIABLE, record
from voxage.jobs.waiting import Wait, waiting_for
from voxage.jobs.worker import run_job


@contextmanager
def running_here(batch: Batch) -> Iterator[Wait]:
    with ProcessGroup() as group:
        yield _fork_jobs(batch, group) if can_fork() else _start_jobs(batch, group)


def _start_jobs(batch: Batch, group: ProcessGroup) -> Wait:
    script = batch.write_script()
    for job in batch.jobs:
        with batch.log(job.number).open("wb") as log:
            group.start(["sh", str(script), str(job.number)], stdout=log, stderr=subprocess.STDOUT)
    return waiting_for(group, batch)


def _fork_jobs(batch: Batch, group: ProcessGroup) -> Wait:
    with threadpool_limits(batch.threads):  # for loaded libraries; the variables are for the rest
        forks = {job.number: group.fork(_be_job, batch, job) for job in batch.jobs}

    def wait_for_forks(seconds: float) -> bool:
        ended = wait([fork.sentinel for fork in forks.values()], seconds)
        for number, fork in list(forks.items()):
            fork.join(seconds if fork.sentinel in ended else 0)
            if (code := fork.exitcode) is not None:
                status = batch.jobs[number - 1].status
                status.refresh()
                status.exit_status = 128 - code if code < 0 else code  # as a shell gives a signal
                del forks[number]
        return bool(forks)

    return wait_for_forks


def _be_job(batch: Batch, job: Job) -> None:
    """Do in a fork what job.sh does in a fresh process."""
    gc.freeze()  # a collection would copy every page that holds the step's objects
    os.environ.update(batch.variables | {STATUS_VARIABLE: str(job.status.path)})
    os.environ.pop(TERMINAL_VARIABLE, None)
    log = batch.log(job.number).open("w", buffering=1, errors="backslashreplace")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(log.fileno(), 1)
    os.dup2(log.fileno(), 2)
    sys.stdout = sys.stderr = log
    record("started", "")
    sys.exit(run_job(lambda: (batch.function, job.tasks)))
