#!/usr/bin/env python3
"""Train the universal background model by EM, on a seeded sample of the speech frames.

Example:
  train_ubm.py --set ubm.components=512 data/train exp/features exp/ubm
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser
from voxage.jobs.options import add_launch_options, launch_of


def main() -> None:
    parser = step_parser(__doc__)
    add_launch_options(parser)
    parser.add_argument("data", type=Path, help="data directory; it needs no ages")
    parser.add_argument("features", type=Path, help="folder written by make_mfcc.py")
    parser.add_argument("ubm", type=Path, help="folder to write the UBM to")
    args = parser.parse_args()

    from voxage.stages.dataset import Dataset
    from voxage.stages.index import data_settings, variants_of
    from voxage.stages.ubm import train_ubms

    variants, launch = variants_of(args), launch_of(args, args.ubm / "log")
    dataset = Dataset(args.data, data_settings(variants))
    train_ubms(variants, dataset, args.features, args.ubm, launch)


if __name__ == "__main__":
    run_step(main, imports=["voxage.gmm.kernel"])
