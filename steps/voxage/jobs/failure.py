"""Explain why jobs failed, from their status, their logs and the state of the disk."""

import os
import shutil
import signal
from pathlib import Path
from textwrap import indent

from voxage.jobs.batch import Batch
from voxage.jobs.status import JobStatus

TAIL_LINES = 12
TAIL_BYTES = 4096
JOBS_WITH_TAILS = 2
NEARLY_NO_BYTES = 1 << 20

OUT_OF_MEMORY = "ran out of memory. Ask for more in conf/slurm.yaml or in --cmd"
# What Slurm writes into the log of a job that it ends.
SCHEDULER_CAUSES = {
    "DUE TO TIME LIMIT": "reached its time limit. Ask for more time, or raise --nj",
    "oom-kill": OUT_OF_MEMORY,
    "oom_kill": OUT_OF_MEMORY,
    "Exceeded job memory limit": OUT_OF_MEMORY,
    "DUE TO PREEMPTION": "was preempted",
    "DUE TO NODE FAILURE": "lost its node",
    "CANCELLED AT": "was cancelled",
}


def explain_failure(batch: Batch) -> str:
    failed = {job: it for job, it in enumerate(batch.statuses, start=1) if not it.succeeded}
    lines = [f"{batch.name}: {len(failed)} of {len(batch.statuses)} jobs failed."]
    for rank, (job, status) in enumerate(failed.items()):
        log = batch.log(job)
        tail = _tail(log)
        lines.append(f"Job {job}{_cause(status, tail)}")
        lines += [indent(error, "  ") for error in status.errors]
        if rank < JOBS_WITH_TAILS and tail:
            told = "\n".join(status.errors).splitlines()
            untold = [line for line in tail if line not in told]
            lines += _quote(f"  End of {log}:", untold) or [f"  Its log is {log}"]
    if not all(status.started for status in failed.values()):
        lines += _quote("The launcher said:", _tail(batch.launcher_log))
    if shutil.disk_usage(batch.log_dir).free < NEARLY_NO_BYTES:
        lines.append(f"The disk that holds {batch.log_dir} is full. Free some space.")
    lines.append("Finished work is kept: once this is mended, the same command does the rest.")
    return "\n".join(lines)


def _cause(status: JobStatus, tail: list[str]) -> str:
    if status.finished:
        return " failed:"
    during = f", while on {status.activity}," if status.activity else ""
    return f"{during} {_ending(status, tail)}."


def _ending(status: JobStatus, tail: list[str]) -> str:
    for phrase, cause in SCHEDULER_CAUSES.items():
        if any(phrase in line for line in tail):
            return cause
    if not status.started:
        return "did not start, or could not write to the log folder"
    if status.exit_status is None:
        return "was killed or cut off, as by a scheduler's limit on time or memory"
    number = status.exit_status - 128
    if number == signal.SIGKILL:
        return "was killed by SIGKILL, which often means too little memory. Try a lower --nj"
    if number == signal.SIGTERM:
        return "was ended by SIGTERM, which schedulers send at a time limit"
    if number in set(signal.Signals):
        return f"was killed by {signal.Signals(number).name} ({signal.strsignal(number)})"
    return "stopped on an error" if status.errors else f"ended early, status {status.exit_status}"


def _quote(heading: str, lines: list[str]) -> list[str]:
    return [heading, *(f"    {line}" for line in lines)] if lines else []


def _tail(log: Path) -> list[str]:
    if not log.is_file():
        return []
    with log.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - TAIL_BYTES))
        return file.read().decode(errors="replace").splitlines()[-TAIL_LINES:]
