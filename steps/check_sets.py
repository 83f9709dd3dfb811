#!/usr/bin/env python3
"""Check that the test speakers are held out, and that the training labels suit the settings.

Example:
  check_sets.py --config conf/default.yaml data/train data/test
"""

from pathlib import Path

from voxage.base.command import run_main, step_parser
from voxage.config import config_of


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("train_data", type=Path, help="data directory to train on")
    parser.add_argument("test_data", type=Path, help="data directory to test on")
    args = parser.parse_args()

    from voxage.stages.dataset import Dataset
    from voxage.stages.feasibility import check_sets
    from voxage.stages.plan import Plan

    config = config_of(args)
    sets = [Dataset(path, config.data) for path in (args.train_data, args.test_data)]
    check_sets(Plan(config), *sets)


if __name__ == "__main__":
    run_main(main)
