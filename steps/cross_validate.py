#!/usr/bin/env python3
"""Compare the systems' MAE by nested cross-validation, without touching the test speakers.

It trains all but the features again for each outer fold. Then it prints each system's MAE, and its
change in percent from the first system's, with 95% intervals by a paired bootstrap over speakers.

Example:
  cross_validate.py --config exp/config.yaml data/train exp/features exp/nested
"""

from pathlib import Path

from voxage.base.command import run_main, step_parser
from voxage.jobs.options import add_launch_options, job_count, launch_of


def main() -> None:
    parser = step_parser(__doc__)
    add_launch_options(parser)
    parser.add_argument("--repeats", type=job_count, default=1, help="draws of the outer folds")
    parser.add_argument("data", type=Path, help="data directory, with ages")
    parser.add_argument("features", type=Path, help="folder written by make_mfcc.py")
    parser.add_argument("folds", type=Path, help="folder for the folds' models")
    args = parser.parse_args()

    from voxage.base.tsv import format_tsv
    from voxage.stages.dataset import Dataset
    from voxage.stages.index import data_settings, variants_of
    from voxage.stages.nested import COLUMNS, nested_results

    variants, launch = variants_of(args), launch_of(args, args.folds / "log")
    dataset = Dataset(args.data, data_settings(variants))
    results = nested_results(variants, dataset, args.features, args.folds, args.repeats, launch)
    print(format_tsv(COLUMNS, results), end="")


if __name__ == "__main__":
    run_main(main)
