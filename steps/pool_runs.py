#!/usr/bin/env python3
"""Pool runs of one experiment, such as its seeds, and print their means as a Markdown table.

A RUN is a finished work directory, or a folder of results such as exp/test_NAME. Intervals are by
bootstrap over both the speakers and the runs, and changes are paired.

A column is [HEADING:=][sd:][CONDITION/][SUBSET/]METRIC, in the names of results.tsv. With sd: it
is the standard deviation over the runs.

Examples:
  pool_runs.py --reference wppca seed0 seed1 seed2 seed3 seed4
  pool_runs.py --column 'EER, female:=gender=f/mean_eer' --column noise/mae seed0 seed1
"""

import argparse
from pathlib import Path

from voxage.base.command import run_main, step_parser


def main() -> None:
    args = arguments()

    from voxage.base.ownership import check_replaceable
    from voxage.evaluation.pooling import pool
    from voxage.evaluation.report.pooled import Column, pooled_table
    from voxage.evaluation.report.render import markdown_table
    from voxage.evaluation.results import write_results

    kind = "pooled results"
    check_replaceable([args.results] if args.results else [], kind)
    columns = list(map(Column.parse, args.column))
    conditions = None if args.results else [column.condition for column in columns]
    pooled = pool(args.runs, conditions, args.reference, args.seed)
    table = pooled_table(pooled, columns, intervals=not args.no_intervals)
    if args.results:
        write_results(args.results, pooled.results, pooled.manifest.corpus_label, kind)
    print("\n\n".join(markdown_table(table)))


def arguments() -> argparse.Namespace:
    parser = step_parser(__doc__, config=False)
    parser.add_argument("runs", type=Path, nargs="+", metavar="RUN")
    parser.add_argument(
        "--reference",
        metavar="NAME",
        help="the system to compare with, or a reducer, which is taken at each system's dimension",
    )
    parser.add_argument("--column", action="append", default=[], help="may be repeated")
    parser.add_argument("--no-intervals", action="store_true", help="print the means alone")
    parser.add_argument("--results", type=Path, metavar="TSV", help="write every pooled metric")
    parser.add_argument("--seed", type=int, default=0, help="of the bootstrap (default: 0)")
    return parser.parse_args()


if __name__ == "__main__":
    run_main(main)
