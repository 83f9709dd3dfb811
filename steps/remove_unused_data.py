#!/usr/bin/env python3
"""Remove the DATA/ubm and DATA/test_NAME that a preparer wrote for a corpus no longer in use.

Directories that were made in any other way stay, and so do files that were added or edited.

Example:
  remove_unused_data.py data ubm test_clinic
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser


def main() -> None:
    parser = step_parser(__doc__, config=False)
    parser.add_argument("data", type=Path, metavar="DATA", help="the folder of data directories")
    parser.add_argument("used", nargs="*", metavar="SET", help="the ones that are still in use")
    args = parser.parse_args()

    from voxage.data.prepared import remove_other_sets

    remove_other_sets(args.data, args.used)


if __name__ == "__main__":
    run_step(main)
