#!/usr/bin/env python3
"""Compare the systems' MAE by nested cross-validation, without touching the test speakers.

It prints each system's MAE, and its change in percent from the first system's, with 95% intervals
by a paired bootstrap over speakers. Run it after stage 4.

Example:
  cross_validate.py --config exp/config.yaml data/train exp/embedders exp/vectors/train
"""

from pathlib import Path

from voxage.cli.launch import job_count
from voxage.cli.step import run_main, step_parser
from voxage.cli.systems import add_training_arguments, systems_of


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("--repeats", type=job_count, default=5, help="draws of the outer folds")
    add_training_arguments(parser)
    args = parser.parse_args()

    from voxage.pipeline.nested import COLUMNS, nested_results
    from voxage.storage.tsv import format_tsv

    print(format_tsv(COLUMNS, nested_results(systems_of(args, Path()), args.repeats)), end="")


if __name__ == "__main__":
    run_main(main)
