#!/usr/bin/env python3
"""Write each system's predictions for a test set, for evaluate.py.

It takes the training inputs too, to check that the systems are current and that no test speaker
trained them. To score new audio with a model alone, use `voxage predict`.

Example:
  score.py data/train exp/embedders exp/vectors/train exp/systems \\
    data/test exp/vectors/test exp/predictions
"""

from pathlib import Path

from voxage.base.command import run_main, step_parser
from voxage.stages.arguments import add_training_arguments, systems_of


def main() -> None:
    parser = step_parser(__doc__)
    add_training_arguments(parser)
    parser.add_argument("systems", type=Path, help="folder written by train_systems.py")
    parser.add_argument("test_data", type=Path, help="data directory to score, with ages")
    parser.add_argument("test_vectors", type=Path, help="folder written by extract_vectors.py")
    parser.add_argument("predictions", type=Path, help="folder to write the predictions to")
    args = parser.parse_args()

    from voxage.stages.dataset import Dataset
    from voxage.stages.scoring import Scoring

    systems = systems_of(args, args.systems)
    test = Dataset(args.test_data, systems.plan.config.data)
    Scoring(systems, test, args.test_vectors).write(args.predictions)


if __name__ == "__main__":
    run_main(main)
