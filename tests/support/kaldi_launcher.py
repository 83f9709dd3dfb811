#!/usr/bin/env python3
"""A stand-in for Kaldi's launchers, with their habits as seen in runs of the real ones.

    kaldi_launcher.py [OPTION...] JOB=1:N LOG COMMAND...

Like slurm.pl and queue.pl, it replaces every JOB, quotes nothing (not even the current directory),
exports only PATH, sources ./path.sh, and reads conf/slurm.conf, whose `export` lines reach the jobs
here. The scheduler's messages go to q/NAME.log. It waits for ever for a job that ends with status
137 or vanishes. Its jobs are not in its process group, and it cancels them on SIGTERM.

--like-run-pl keeps the environment and sources nothing. --exit-with loses the jobs' exit codes,
--skip loses a job, and --refuse submits none.
"""

import argparse
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

FIRST_JOB_ID = 700


def parse_arguments():
    parser = argparse.ArgumentParser()
    parser.add_argument("--mem")
    parser.add_argument("--num-threads")
    parser.add_argument("--config", type=Path, default=Path("conf/slurm.conf"))
    parser.add_argument("--like-run-pl", action="store_true")
    parser.add_argument("--exit-with", type=int)
    parser.add_argument("--skip", type=int)
    parser.add_argument("--refuse")
    parser.add_argument("jobs")
    parser.add_argument("log", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    return parser.parse_args()


def submit(args, job, queue_log):
    line = f"( {' '.join(args.command)} ) > {args.log} 2>&1".replace("JOB", str(job))
    if args.like_run_pl:
        return subprocess.Popen(["bash", "-c", line], start_new_session=True)
    config = args.config.read_text() if args.config.exists() else ""
    exports = re.findall(r"(?m)^export .*", config)
    script = "\n".join([f"cd {Path.cwd()} || exit", ". ./path.sh || exit", *exports, line])
    return subprocess.Popen(
        ["bash", "-c", f"exec 3>&2\n{script}"],  # so that a task can speak as the scheduler
        env={"PATH": os.environ["PATH"], "SLURM_JOB_ID": str(FIRST_JOB_ID + job)},
        stdout=queue_log,
        stderr=queue_log,
        start_new_session=True,
    )


def main():
    args = parse_arguments()
    queue = Path(re.sub(r"/log/q$", "/q", f"{args.log.parent}/q"))
    queue.mkdir(exist_ok=True)
    processes = []

    def cancel(number, frame):
        for process in processes:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        sys.exit(2)

    signal.signal(signal.SIGTERM, cancel)
    first, last = map(int, args.jobs.removeprefix("JOB=").split(":"))
    with (queue / args.log.name.replace(".JOB", "")).open("a") as queue_log:
        if args.refuse:
            print(args.refuse, file=queue_log)
            sys.exit("error submitting jobs to queue")
        for job in range(first, last + 1):
            if job != args.skip:
                processes.append(submit(args, job, queue_log))
    statuses = [process.wait() for process in processes]
    while not args.like_run_pl and any(status == 137 or status < 0 for status in statuses):
        signal.pause()
    failures = sum(map(bool, statuses))
    print(f"{failures} / {last} failed", file=sys.stderr)
    return int(failures > 0) if args.exit_with is None else args.exit_with


if __name__ == "__main__":
    sys.exit(main())
