#!/usr/bin/env python3
"""Write a data directory of degraded copies: in noise, in echo, in the telephone band, coded.

The copies name their originals in utt2uniq, and have no labels of their own. No audio is written.
The `augmentation` settings bound their number and length, so large corpora are sampled.

Example:
  augment_data.py --config conf/default.yaml data/train data/degraded/train
  augment_data.py --config conf/default.yaml --for testing data/test data/degraded/test
"""

from pathlib import Path

from voxage.base.command import run_step, settings_of, step_parser


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument(
        "--for",
        dest="purpose",
        choices=["training", "testing"],
        default="training",
        help="varied copies to train on (the default), or the conditions noise, echo and telephone",
    )
    parser.add_argument("data", type=Path, metavar="DATA", help="data directory to copy from")
    parser.add_argument("out", type=Path, metavar="OUT", help="data directory to write")
    args = parser.parse_args()

    from voxage.data.augment import augment
    from voxage.data.settings import CorpusConfig

    config = settings_of(args, CorpusConfig)
    augment(args.data, args.out, config, for_testing=args.purpose == "testing")


if __name__ == "__main__":
    run_step(main)
