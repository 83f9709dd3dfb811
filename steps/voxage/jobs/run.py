"""Call a function on many tasks, spread over jobs."""

import heapq
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TypeVar

from voxage.base.console import progress
from voxage.base.dry_run import before_work
from voxage.base.errors import VoxageError
from voxage.jobs.batch import Batch, open_batch
from voxage.jobs.failure import explain_failure
from voxage.jobs.launch import LOCAL, SLURM, Launch, launcher_words
from voxage.jobs.waiting import Wait

Task = TypeVar("Task")

SECONDS_BETWEEN_LOOKS = (0.1, 1.0)


def run_tasks(
    function: Callable[[Task], object],
    tasks: Sequence[Task],
    *,
    name: str,
    launch: Launch,
    costs: Sequence[float] | None = None,
    threads: int = 1,
) -> None:
    """Call `function(task)` for each task, in at most `launch.nj` processes of `threads` threads.

    `function` must be importable and the tasks picklable. Job N logs to `log_dir/name.N.log`.
    A job goes on to its other tasks after a VoxageError; in the end, one VoxageError explains
    every failure.
    """
    if not tasks:
        return
    before_work(f"{name} has work to do")
    launcher = launcher_words(launch.cmd)
    jobs = min(launch.nj, len(tasks))
    if jobs > 1 and SLURM in Path(launcher[0]).name:
        from voxage.jobs.slurm import largest_array

        jobs = min(jobs, largest_array())
    shares = balance([1.0] * len(tasks) if costs is None else costs, jobs)
    shards = [[tasks[index] for index in share] for share in shares]
    with (
        open_batch(function, shards, name, launch.log_dir, threads) as batch,
        _running(batch, launcher) as wait,
    ):
        _follow(batch, len(tasks), wait)
        if not all(job.status.succeeded for job in batch.jobs):
            raise VoxageError(explain_failure(batch))


def balance(costs: Sequence[float], jobs: int) -> list[list[int]]:
    """Share out the indices of `costs`: the dearest task left goes to the least loaded job.

    The longest job then takes at most 4/3 of the best possible time (Graham 1969).
    """
    shares: list[list[int]] = [[] for _ in range(min(jobs, len(costs)))]
    loads = [(0.0, 0, job) for job in range(len(shares))]
    for index in sorted(range(len(costs)), key=lambda index: -costs[index]):
        load, count, job = loads[0]
        shares[job].append(index)
        heapq.heapreplace(loads, (load + costs[index], count + 1, job))
    return [sorted(share) for share in shares]


def _running(batch: Batch, launcher: list[str]) -> AbstractContextManager[Wait]:
    """Start the jobs. Leaving the block by an exception cancels them."""
    if launcher[0] == LOCAL:
        from voxage.jobs.local import running_here

        return running_here(batch)
    if launcher[0] == SLURM:
        from voxage.jobs.slurm import running_on_slurm

        return running_on_slurm(batch, launcher[1:])
    from voxage.jobs.kaldi import running_by_launcher

    return running_by_launcher(batch, launcher)


def _follow(batch: Batch, task_count: int, wait: Wait) -> None:
    statuses = [job.status for job in batch.jobs]
    steps_per_task = 100 if task_count == 1 else 1
    shortest, longest = SECONDS_BETWEEN_LOOKS
    start = time.monotonic()
    with progress(batch.name, task_count * steps_per_task) as show:
        running = True
        while running:
            # Looking ever less often spares a shared disk, and adds at most 0.5% to a long run.
            running = wait(min(max(shortest, (time.monotonic() - start) / 200), longest))
            for status in statuses:
                status.refresh()
            done = sum(status.tasks_done + status.fraction for status in statuses)
            show(int(done * steps_per_task))
