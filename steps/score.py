#!/usr/bin/env python3
"""Write each system's predictions for a test set, for evaluate.py.

To score audio with one model, use `voxage predict`.

Example:
  score.py exp/systems data/test exp/vectors/test exp/predictions
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser


def main() -> None:
    parser = step_parser(__doc__, config=False)
    parser.add_argument("systems", type=Path, help="folder written by train_systems.py")
    parser.add_argument("test_data", type=Path, help="data directory to score, with ages")
    parser.add_argument("test_vectors", type=Path, help="folder written by extract_vectors.py")
    parser.add_argument("predictions", type=Path, help="folder to write the predictions to")
    args = parser.parse_args()

    from voxage.stages.scoring import score

    score(args.systems, args.test_data, args.test_vectors, args.predictions)


if __name__ == "__main__":
    run_step(main)
