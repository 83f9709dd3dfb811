#!/usr/bin/env python3
"""Pool data directories into one. Each utterance keeps its corpus, in utt2corpus.

Ids get their corpus's name in front, so speaker 2059 of one corpus is not speaker 2059 of another.
Inputs that hold train/ and test/ are pooled set by set, into OUT/train and OUT/test.

Example:
  combine_data.py school/data/train clinic/data/train data/both
  combine_data.py data/corpora/school data/corpora/clinic data
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser


def main() -> None:
    parser = step_parser(__doc__, config=False)
    parser.add_argument(
        "--name",
        action="append",
        default=[],
        help="an input's corpus, once for each input (default: its folder's name)",
    )
    parser.add_argument("inputs", type=Path, nargs="+", metavar="DATA", help="what to pool")
    parser.add_argument("out", type=Path, metavar="OUT", help="where to write")
    args = parser.parse_args()

    from voxage.data.combine import combine

    combine(args.inputs, args.out, args.name)


if __name__ == "__main__":
    run_step(main)
