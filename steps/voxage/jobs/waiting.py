"""Telling when jobs that a launcher started are over."""

import math
import signal
import time
from collections.abc import Callable

from voxage.jobs.batch import Batch, Job
from voxage.jobs.group import ProcessGroup
from voxage.jobs.logs import FINAL_CAUSES, scheduler_cause

# Wait for up to so many seconds, then tell whether any job may still be at work.
Wait = Callable[[float], bool]

# A scheduler gives its reason only after the job has ended.
SECONDS_FOR_LAST_WORDS = 5
SECONDS_BETWEEN_READING_LOGS = 2


def waiting_for(group: ProcessGroup, batch: Batch, *, tidies_up: bool = True) -> Wait:
    """Wait for the launcher in `group`, but not long after the last job has ended.

    Launchers can take minutes to notice that a job is gone. Unless this one `tidies_up`, it is not
    waited for at all once every job has finished its tasks.
    """
    deadline = math.inf
    logs_read = time.monotonic()

    def wait(seconds: float) -> bool:
        nonlocal deadline, logs_read
        time.sleep(seconds)
        if not tidies_up and all(job.status.finished and _has_exited(job) for job in batch.jobs):
            return False
        if (now := time.monotonic()) - logs_read > SECONDS_BETWEEN_READING_LOGS:
            logs_read = now
            is_over = all(_has_exited(job) or _was_ended(batch, job) for job in batch.jobs)
            deadline = min(deadline, now + SECONDS_FOR_LAST_WORDS) if is_over else math.inf
        return group.running() and now < deadline

    return wait


def _has_exited(job: Job) -> bool:
    """After SIGTERM, a scheduler may yet start the job again."""
    return job.status.exit_status not in (None, 128 + signal.SIGTERM)


def _was_ended(batch: Batch, job: Job) -> bool:
    return job.status.started and scheduler_cause(batch, job) in FINAL_CAUSES
