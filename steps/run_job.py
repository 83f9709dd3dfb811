#!/usr/bin/env python3
"""Run one job's share of a step's tasks. Steps have their --cmd launcher call this.

The task file is a pickle that a step wrote a moment ago. Never give it a file from elsewhere.

Example: run_job.py exp/log/.make_mfcc.k3x9q1zw.partial/1.tasks
"""

from pathlib import Path

from voxage.base.command import run_main, step_parser
from voxage.jobs.worker import read_work, run_job


def main() -> int:
    parser = step_parser(__doc__, config=False)
    parser.add_argument("tasks", type=Path, help="the job's task file")
    args = parser.parse_args()
    return run_job(lambda: read_work(args.tasks))


if __name__ == "__main__":
    run_main(main)
