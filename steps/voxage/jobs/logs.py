"""What the logs of a job and its scheduler say."""

import os
import re
from pathlib import Path

from voxage.jobs.batch import Batch, Job

TAIL_LINES = 12
TAIL_BYTES = 4096

OUT_OF_TIME = "reached its time limit. Ask for more time, or raise --nj"
OUT_OF_MEMORY = "ran out of memory. Ask for more in conf/slurm.yaml or in --cmd"
CANCELLED = "was cancelled"
# What Slurm writes when it ends a job. The first that matches counts.
SCHEDULER_CAUSES = {
    "DUE TO TIME LIMIT": OUT_OF_TIME,
    "oom[-_]kill|[Ee]xceeded (job )?memory limit": OUT_OF_MEMORY,
    "DUE TO (PREEMPTION|JOB REQUEUE)": "was preempted",
    "DUE TO NODE FAILURE": "lost its node",
    "CANCELLED AT": CANCELLED,
}
# After these, Slurm does not start the job again.
FINAL_CAUSES = (OUT_OF_TIME, OUT_OF_MEMORY, CANCELLED)


def scheduler_cause(batch: Batch, job: Job) -> str | None:
    """Why the scheduler ended the job, if it has said so."""
    lines = tail(batch.log(job.number))
    if job.status.slurm_id:  # all the jobs of a Kaldi launcher share one queue log
        own = re.compile(rf"(?i)(job |StepId=|step ){job.status.slurm_id}\b")
        lines += filter(own.search, queue_messages(batch))
    text = "\n".join(lines)
    return next((cause for said, cause in SCHEDULER_CAUSES.items() if re.search(said, text)), None)


def queue_messages(batch: Batch) -> list[str]:
    logs = filter(Path.is_file, batch.queue_logs)
    return [line for log in logs for line in log.read_text(errors="replace").splitlines()]


def tail(log: Path) -> list[str]:
    if not log.is_file():
        return []
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        return file.read().decode(errors="replace").splitlines()[-TAIL_LINES:]
