#!/usr/bin/env python3
"""Check Kaldi data directories, and that no voice is in two of them.

A directory named ubm may share speakers with one named train. The audio itself is checked when
its features are made.

Example:
    validate_data.py data/train data/test
"""

from itertools import combinations
from pathlib import Path

from voxage.base.command import run_main, step_parser
from voxage.base.console import say
from voxage.base.errors import VoxageError


def main() -> None:
    parser = step_parser(__doc__, config=False)
    parser.add_argument("directories", type=Path, nargs="+", metavar="DATA_DIR")
    args = parser.parse_args()

    from voxage.data.datadir import check_disjoint, read_data_dir
    from voxage.data.summary import describe

    sets, problems = {}, []
    for path in args.directories:
        try:
            sets[path] = read_data_dir(path, need_ages=path.name != "ubm")
        except VoxageError as error:
            problems.append(str(error))
    for pair in combinations(sets, 2):
        try:
            if {path.name for path in pair} != {"train", "ubm"}:
                check_disjoint({str(path): sets[path] for path in pair}, listen=True)
        except VoxageError as error:
            problems.append(str(error))
    if problems:
        raise VoxageError("\n".join(problems))
    for path, utterances in sets.items():
        say(f"{path} is valid: {describe(utterances)}")


if __name__ == "__main__":
    run_main(main)
