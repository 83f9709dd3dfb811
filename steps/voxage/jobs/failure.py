"""Explain why jobs failed, from their status, their logs and the state of the disk."""

import shutil
import signal
from textwrap import indent

from voxage.jobs.batch import Batch, Job
from voxage.jobs.logs import TAIL_LINES, queue_messages, scheduler_cause, tail

JOBS_WITH_TAILS = 2
NEARLY_NO_BYTES = 1 << 20


def explain_failure(batch: Batch) -> str:
    failed = [job for job in batch.jobs if not job.status.succeeded]
    started = [job for job in failed if job.status.started]
    unstarted = [job for job in failed if not job.status.started]
    if len(unstarted) == len(batch.jobs):
        lines = [f"{batch.name}: no job started."]
    else:
        lines = [f"{batch.name}: {len(failed)} of {len(batch.jobs)} jobs failed."]
        lines += _name_unstarted(unstarted)
    if unstarted:
        lines += _quote("The launcher said:", tail(batch.launcher_log))
        log = batch.log(unstarted[0].number)
        lines += _quote(f"End of {log}:", tail(log))
    for rank, job in enumerate(started):
        lines += _explain_job(batch, job, with_log=rank < JOBS_WITH_TAILS)
    if not all(job.status.finished for job in failed):
        lines += _quote("The scheduler said:", queue_messages(batch)[-TAIL_LINES:])
    if shutil.disk_usage(batch.log_dir).free < NEARLY_NO_BYTES:
        lines.append(f"The disk that holds {batch.log_dir} is full. Free some space.")
    lines.append("Finished work is kept: once this is mended, the same command does the rest.")
    return "\n".join(lines)


def _name_unstarted(jobs: list[Job]) -> list[str]:
    if not jobs:
        return []
    others = f" and {len(jobs) - 1} more" if jobs[1:] else ""
    return [f"Job {jobs[0].number}{others} did not start, or could not write to the log folder."]


def _explain_job(batch: Batch, job: Job, *, with_log: bool) -> list[str]:
    status, log = job.status, batch.log(job.number)
    if status.finished:
        lines = [f"Job {job.number} failed:"]
    else:
        during = f", while on {status.activity}," if status.activity else ""
        lines = [f"Job {job.number}{during} {scheduler_cause(batch, job) or _ending(job)}."]
    lines += [indent(error, "  ") for error in status.errors]
    if with_log and (logged := tail(log)):
        told = "\n".join(status.errors).splitlines()
        untold = [line for line in logged if line not in told]
        lines += _quote(f"  End of {log}:", untold) or [f"  Its log is {log}"]
    return lines


def _ending(job: Job) -> str:
    status = job.status
    if status.exit_status is None:
        return "was killed or cut off, as by a scheduler's limit on time or memory"
    number = status.exit_status - 128
    if number == signal.SIGKILL:
        return (
            "was killed by SIGKILL, which often means too little memory. "
            "Lower --nj, or on a cluster ask for more memory"
        )
    if number == signal.SIGTERM:
        return "was ended by SIGTERM, which schedulers send at a time limit"
    if number in set(signal.Signals):
        return f"was killed by {signal.Signals(number).name} ({signal.strsignal(number)})"
    return "stopped on an error" if status.errors else f"ended early, status {status.exit_status}"


def _quote(heading: str, lines: list[str]) -> list[str]:
    return [heading, *(f"    {line}" for line in lines)] if lines else []
