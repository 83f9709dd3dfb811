"""The --nj and --cmd options, for run.sh and for every step that runs jobs."""

import argparse
from pathlib import Path

from voxage.base.cores import usable_cores
from voxage.base.dry_run import DRY_RUN
from voxage.jobs.launch import LOCAL, Launch, launcher_words


def add_launch_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--nj",
        type=job_count,
        default=usable_cores(),
        metavar="N",
        help="the most jobs to run at once (default: one per core)",
    )
    parser.add_argument(
        "--cmd",
        default=LOCAL,
        help='where jobs run: local (default), slurm, or a Kaldi launcher, as "queue.pl --mem 4G"',
    )


def launch_of(args: argparse.Namespace, default_log_dir: Path) -> Launch:
    """Check the launcher now, so that a mistyped one fails before any work is done."""
    if not DRY_RUN.get():
        launcher_words(args.cmd)
    return Launch(args.nj, args.cmd, default_log_dir)


def job_count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"should be a whole number from 1 up, but is '{text}'")
    return int(text)
