#!/usr/bin/env python3
"""Fit each embedder to the training speech, and store it with its front end and UBM.

Example:
  train_embedders.py data/train exp/features exp/ubm exp/embedders
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser
from voxage.jobs.options import add_launch_options, launch_of


def main() -> None:
    parser = step_parser(__doc__)
    add_launch_options(parser)
    parser.add_argument("data", type=Path, help="data directory to train on")
    parser.add_argument("features", type=Path, help="folder written by make_mfcc.py")
    parser.add_argument("ubm", type=Path, help="folder written by train_ubm.py")
    parser.add_argument("embedders", type=Path, help="folder to write the embedders to")
    args = parser.parse_args()

    from voxage.stages.dataset import Dataset
    from voxage.stages.embedders import train_embedders
    from voxage.stages.index import data_settings, variants_of

    variants, launch = variants_of(args), launch_of(args, args.embedders / "log")
    dataset = Dataset(args.data, data_settings(variants))
    train_embedders(variants, dataset, args.features, args.ubm, args.embedders, launch)


if __name__ == "__main__":
    run_step(main)
