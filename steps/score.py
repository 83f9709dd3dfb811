#!/usr/bin/env python3
"""Write each system's predictions for a test set, for evaluate.py.

Of the settings, it reads `reference` alone. To measure one model on audio, use `voxage evaluate`.

Example:
  score.py exp/systems data/test exp/vectors/test exp/predictions
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument(
        "--degraded",
        type=Path,
        nargs=2,
        metavar=("DATA", "VECTORS"),
        help="copies of the test set from augment_data.py --for testing, to score as well",
    )
    parser.add_argument("systems", type=Path, help="folder written by train_systems.py")
    parser.add_argument("test_data", type=Path, help="data directory to score, with ages")
    parser.add_argument("test_vectors", type=Path, help="folder written by extract_vectors.py")
    parser.add_argument("predictions", type=Path, help="folder to write the predictions to")
    args = parser.parse_args()

    from voxage.config import config_of
    from voxage.stages.scoring import EmbeddedSet, score

    test = EmbeddedSet.open(args.test_data, args.test_vectors)
    degraded = EmbeddedSet.open(*args.degraded) if args.degraded else None
    score(args.systems, test, degraded, args.predictions, config_of(args).reference)


if __name__ == "__main__":
    run_step(main)
