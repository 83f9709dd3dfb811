#!/usr/bin/env python3
"""Compute MFCCs and speech marks for one or more data directories.

Audio that already has features in FEATURES is skipped, so one folder can serve many data
directories. Every bad recording is listed at the end.

Example:
  make_mfcc.py --config conf/mfcc_htk.yaml --nj 8 data/train data/test exp/features
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser
from voxage.jobs.options import add_launch_options, launch_of


def main() -> None:
    parser = step_parser(__doc__)
    add_launch_options(parser)
    parser.add_argument(
        "--same-settings", action="store_true", help="use those that FEATURES was made with"
    )
    parser.add_argument("data", type=Path, nargs="+", help="data directories")
    parser.add_argument("features", type=Path, help="folder to add the features to")
    args = parser.parse_args()

    from voxage.stages.dataset import Dataset
    from voxage.stages.features import make_features
    from voxage.stages.index import data_settings, inherit, variants_of

    variants, launch = variants_of(args), launch_of(args, args.features / "log")
    if args.same_settings:
        variants = inherit(variants, args.features, "make_mfcc.py")
    datasets = [Dataset(path, data_settings(variants)) for path in dict.fromkeys(args.data)]
    make_features(variants, datasets, args.features, launch)


if __name__ == "__main__":
    run_step(main, imports=["voxage.features.filterbank"])
