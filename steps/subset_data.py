#!/usr/bin/env python3
"""Take part of a data directory: some speakers, some ages, or a few utterances of each speaker.

Example:
  subset_data.py --age-range 6 13 --per-speaker 10 data/train data/train_young
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser


def main() -> None:
    parser = step_parser(__doc__, config=False)
    add = parser.add_argument
    add("--speakers", type=Path, metavar="FILE", help="keep these speakers, one to a line")
    add("--without-speakers", type=Path, metavar="FILE", help="leave these speakers out")
    add("--age-range", type=float, nargs=2, metavar=("FROM", "UNDER"), help="keep these ages")
    add("--per-speaker", type=int, metavar="N", help="keep at most N utterances of a speaker")
    add("--seed", type=int, default=0, help="chooses those N (default: 0)")
    add("data", type=Path, metavar="DATA", help="data directory to take from")
    add("out", type=Path, metavar="OUT", help="data directory to write")
    args = parser.parse_args()

    from voxage.data.subset import subset

    subset(**vars(args))


if __name__ == "__main__":
    run_step(main)
