"""Call a function on many tasks, spread over jobs."""

import heapq
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from voxage.base.console import progress
from voxage.base.errors import VoxageError
from voxage.jobs.batch import Batch, writing_batch
from voxage.jobs.failure import explain_failure
from voxage.jobs.launch import Launch
from voxage.jobs.launchers import StillRunning, launching

Task = TypeVar("Task")

SECONDS_BETWEEN_LOOKS = (0.01, 1.0)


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
    shares = balance([1.0] * len(tasks) if costs is None else costs, launch.nj)
    shards = [[tasks[index] for index in share] for share in shares]
    with (
        writing_batch(function, shards, name, launch.log_dir, threads) as batch,
        launching(batch, launch.cmd) as still_running,
    ):
        _follow(batch, len(tasks), still_running)
        if not all(status.succeeded for status in batch.statuses):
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


def _follow(batch: Batch, task_count: int, still_running: StillRunning) -> None:
    steps_per_task = 100 if task_count == 1 else 1
    shortest, longest = SECONDS_BETWEEN_LOOKS
    start = time.monotonic()
    with progress(batch.name, task_count * steps_per_task) as show:
        running = True
        while running:
            # Looking ever less often spares a shared disk, and adds at most 0.5% to a long run.
            time.sleep(min(max(shortest, (time.monotonic() - start) / 200), longest))
            running = still_running()
            for status in batch.statuses:
                status.refresh()
            done = sum(status.tasks_done + status.fraction for status in batch.statuses)
            show(int(done * steps_per_task))
