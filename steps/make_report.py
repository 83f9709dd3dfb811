#!/usr/bin/env python3
"""Print the table of results, and write a self-contained HTML page with RESULTS.md beside it.

Example:
  make_report.py exp/predictions exp/results.tsv exp/report.html
"""

from pathlib import Path

from voxage.base.command import run_main, step_parser


def main() -> None:
    parser = step_parser(__doc__, config=False)
    parser.add_argument("predictions", type=Path, help="folder written by score.py")
    parser.add_argument("results", type=Path, help="table written by evaluate.py")
    parser.add_argument("report", type=Path, help="page to write")
    args = parser.parse_args()

    from rich.console import Console

    from voxage.base.atomic import write_text
    from voxage.base.console import say
    from voxage.evaluation.manifest import MANIFEST_NAME, Manifest
    from voxage.evaluation.report.outline import brief_report, full_report
    from voxage.evaluation.report.render import print_report, to_html, to_markdown
    from voxage.evaluation.report.view import View
    from voxage.evaluation.results import read_results

    view = View(Manifest.read(args.predictions / MANIFEST_NAME), read_results(args.results))
    report = full_report(view, args.predictions)
    markdown = args.report.with_name("RESULTS.md")
    write_text(markdown, to_markdown(report))
    write_text(args.report, to_html(report))
    print_report(brief_report(view), Console())
    say(f"\nWrote {args.report} and {markdown}")


if __name__ == "__main__":
    run_main(main)
