#!/usr/bin/env python3
"""Tune and train a system for each variant, reducer and dimension, unless it is up to date.

Each becomes SYSTEMS/<name>/model.h5. The one that cross-validation prefers is copied to MODEL.

Example:
  train_systems.py --set 'reducers=[none, pca]' \\
    data/train exp/embedders exp/vectors/train exp/systems exp/model.h5
"""

from pathlib import Path

from voxage.base.command import run_main, step_parser
from voxage.jobs.options import add_launch_options, launch_of
from voxage.stages.arguments import add_training_arguments, systems_of


def main() -> None:
    parser = step_parser(__doc__)
    add_launch_options(parser)
    add_training_arguments(parser)
    parser.add_argument("systems", type=Path, help="folder to write the systems to")
    parser.add_argument("model", type=Path, help="file to copy the preferred system to")
    args = parser.parse_args()

    systems = systems_of(args, args.systems)
    systems.train(launch_of(args, args.systems / ".log"))
    systems.copy_preferred(args.model)


if __name__ == "__main__":
    run_main(main)
