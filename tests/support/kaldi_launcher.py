#!/usr/bin/env python3
"""A stand-in for Kaldi's launchers that is as harsh as their contract allows.

    kaldi_launcher.py [--mem 4G] [--exit-with N] [--skip JOB] JOB=1:N LOG COMMAND...

It replaces every JOB, quotes nothing, exports only PATH, and sources ./path.sh first.
--exit-with loses the jobs' exit codes, and --skip loses a job.
"""

import argparse
import os
import subprocess
import sys


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--mem")
    parser.add_argument("--exit-with", type=int)
    parser.add_argument("--skip", type=int)
    parser.add_argument("jobs")
    parser.add_argument("log")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    first, last = map(int, args.jobs.removeprefix("JOB=").split(":"))
    line = f". ./path.sh && ( {' '.join(args.command)} ) > {args.log} 2>&1"
    processes = [
        subprocess.Popen(
            ["bash", "-c", line.replace("JOB", str(job))], env={"PATH": os.environ["PATH"]}
        )
        for job in range(first, last + 1)
        if job != args.skip
    ]
    failures = sum(process.wait() != 0 for process in processes)
    print(f"{failures} / {last} failed", file=sys.stderr)
    return int(failures > 0) if args.exit_with is None else args.exit_with


if __name__ == "__main__":
    sys.exit(main())
