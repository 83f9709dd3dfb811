#!/usr/bin/env python3
"""Run a recipe. Its run.sh and its stage scripts call this with their own path and arguments.

Example: run_recipe.py egs/children_age/run.sh --stage 3 --nj 4
"""

import argparse
from pathlib import Path

from voxage.base.command import run_main, step_parser
from voxage.recipe.options import parse_options


def main() -> None:
    parser = step_parser(__doc__, config=False)
    parser.add_argument("script", type=Path, help="a recipe's run.sh, or one stage to run alone")
    parser.add_argument("options", nargs=argparse.REMAINDER, help="the script's options")
    args = parser.parse_args()
    options = parse_options(args.script, args.options)

    from voxage.recipe.runner import run_recipe

    run_recipe(options)


if __name__ == "__main__":
    run_main(main)
