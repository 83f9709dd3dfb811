#!/usr/bin/env python3
"""Train the small network that tells children's voices from adults'.

Every model uses the copy in the package, voxage/embed/child_check.h5, to withhold the ages of
voices outside its range.

Example:
  train_child_check.py data/train exp/child_check.h5
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, nargs="+", help="data directories to train on")
    parser.add_argument("check", type=Path, help="file to write")
    args = parser.parse_args()

    from voxage.config import load_config
    from voxage.stages.child_check import train_child_check

    train_child_check(args.data, args.check, load_config(args.config, args.set).seed)


if __name__ == "__main__":
    run_step(main)
