#!/usr/bin/env python3
"""Print the table of results, and write a self-contained HTML page.

RESULTS.md goes beside it, and figures/ with each figure as a vector file.

Example:
  make_report.py exp/predictions exp/results.tsv exp/report.html
"""

from pathlib import Path

from voxage.base.command import run_main, step_parser


def main() -> None:
    parser = step_parser(__doc__, config=False)
    parser.add_argument("--figures", choices=["svg", "pdf"], default="svg", help="their format")
    parser.add_argument("predictions", type=Path, help="folder written by score.py")
    parser.add_argument("results", type=Path, help="table written by evaluate.py")
    parser.add_argument("report", type=Path, help="page to write")
    args = parser.parse_args()

    from voxage.evaluation.manifest import MANIFEST_NAME, Manifest
    from voxage.evaluation.report.files import write_report
    from voxage.evaluation.report.view import View
    from voxage.evaluation.results import read_results

    view = View(Manifest.read(args.predictions / MANIFEST_NAME), read_results(args.results))
    write_report(view, args.predictions, args.report, args.figures)


if __name__ == "__main__":
    run_main(main)
