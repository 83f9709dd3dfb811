#!/usr/bin/env python3
"""Tune and train a system for each variant, reducer and dimension, unless it is up to date.

Each becomes SYSTEMS/<name>/model.h5. The one that cross-validation prefers is copied to MODEL.
With --degraded, its intervals are calibrated on degraded copies of the training speech too, and a
variant with `train_on_degraded` learns from them.

Example:
  train_systems.py --set 'reducers=[none, pca]' \\
    data/train exp/embedders exp/vectors/train exp/systems exp/model.h5
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser
from voxage.base.console import say
from voxage.jobs.options import add_launch_options, launch_of


def main() -> None:
    parser = step_parser(__doc__)
    add_launch_options(parser)
    parser.add_argument(
        "--degraded",
        type=Path,
        nargs=2,
        metavar=("DATA", "VECTORS"),
        help="copies written by augment_data.py, and their vectors",
    )
    parser.add_argument("data", type=Path, help="data directory to train on, with ages")
    parser.add_argument("embedders", type=Path, help="folder written by train_embedders.py")
    parser.add_argument("vectors", type=Path, help="folder written by extract_vectors.py")
    parser.add_argument("systems", type=Path, help="folder to write the systems to")
    parser.add_argument("model", type=Path, help="file to copy the preferred system to")
    args = parser.parse_args()

    from voxage.stages.index import variants_of
    from voxage.stages.systems import Systems, copy_model, model_path

    systems = Systems(
        variants_of(args), args.data, args.embedders, args.vectors, args.systems, args.degraded
    )
    preferred = systems.train(launch_of(args, args.systems / ".log")).preferred.name
    copy_model(model_path(args.systems, preferred), args.model)
    say(f"{args.model} is {preferred}, which cross-validation prefers.")


if __name__ == "__main__":
    run_step(main)
