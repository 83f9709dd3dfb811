#!/usr/bin/env python3
"""Measure each system's predictions, with 95% intervals by a bootstrap over speakers.

The systems are those in PREDICTIONS/manifest.json. They stand beside the training median and, if
both data directories have `text`, a baseline that sees only the transcripts. For the predictions
of cross_validate.py, give its data directory twice.

Example:
  evaluate.py data/train data/test exp/predictions exp/results.tsv
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("train_data", type=Path, help="data directory that trained the systems")
    parser.add_argument("test_data", type=Path, help="data directory that was scored")
    parser.add_argument("predictions", type=Path, help="folder written by score.py")
    parser.add_argument("results", type=Path, help="table to write")
    args = parser.parse_args()

    from voxage.config import config_of
    from voxage.stages.results import make_results

    seed = config_of(args).seed
    make_results(args.train_data, args.test_data, args.predictions, args.results, seed)


if __name__ == "__main__":
    run_step(main)
