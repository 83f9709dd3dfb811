#!/usr/bin/env python3
"""Measure each system's predictions, with 95% intervals by a bootstrap over speakers.

The systems are those in PREDICTIONS/manifest.json. They stand beside the training median and, if
both data directories have `text`, a baseline that sees only the transcripts.

Example:
  evaluate.py data/train data/test exp/predictions exp/results.tsv
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser
from voxage.config import config_of


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("train_data", type=Path, help="data directory that trained the systems")
    parser.add_argument("test_data", type=Path, help="data directory that was scored")
    parser.add_argument("predictions", type=Path, help="folder written by score.py")
    parser.add_argument("results", type=Path, help="table to write")
    args = parser.parse_args()

    from voxage.base.console import say
    from voxage.data.datadir import check_disjoint, read_data_dir
    from voxage.evaluation.baselines import Baselines
    from voxage.evaluation.experiment import evaluate
    from voxage.evaluation.manifest import MANIFEST_NAME, Manifest
    from voxage.evaluation.results import write_results

    config = config_of(args)
    manifest = Manifest.read(args.predictions / MANIFEST_NAME)
    train, test = read_data_dir(args.train_data), read_data_dir(args.test_data)
    check_disjoint({"train": train, "test": test})
    baselines = Baselines(train, test, config.data.example, config.seed)
    results = evaluate(manifest, args.predictions, baselines, config.seed)
    write_results(args.results, results, manifest.corpus_label)
    say(f"Wrote the results on {manifest.corpus_label} to {args.results}")


if __name__ == "__main__":
    run_step(main)
