"""Start a recipe of your own, as a copy of one of voxage's.

Example: voxage new my_study --from children_age
"""

import argparse
import shlex
from pathlib import Path

from voxage.base.console import say
from voxage.recipe.new import new_recipe, templates


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="a new or empty folder")
    parser.add_argument(
        "--from",
        dest="template",
        default="children_age",
        metavar="RECIPE",
        help=f"one of: {', '.join(templates())} (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    new_recipe(args.folder, args.template)
    say(f"Wrote the recipe. Try its demo: cd {shlex.quote(str(args.folder))} && ./run.sh")
    return 0
