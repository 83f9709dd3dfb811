#!/usr/bin/env python3
"""Cut speech into windows of about 3 s, and pool Whisper's encoder over each, for a general model.

Audio that already has vectors in WINDOWS is skipped, so one folder can serve many data directories.

Example:
  extract_windows.py --nj 8 data/train data/degraded/train exp/windows
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser
from voxage.jobs.options import add_launch_options, launch_of


def main() -> None:
    parser = step_parser(__doc__)
    add_launch_options(parser)
    parser.add_argument("data", type=Path, nargs="+", help="data directories")
    parser.add_argument("windows", type=Path, help="folder to add the vectors to")
    args = parser.parse_args()

    from voxage.config import config_of
    from voxage.stages.dataset import Dataset
    from voxage.stages.windows import extract_windows

    config, launch = config_of(args), launch_of(args, args.windows / "log")
    datasets = [Dataset(path, config.data) for path in dict.fromkeys(args.data)]
    extract_windows(datasets, config.general, args.windows, launch)


if __name__ == "__main__":
    run_step(main)
