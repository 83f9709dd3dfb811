"""The voxage command."""

import argparse
import sys
from importlib import import_module

from voxage.base.command import run_main

COMMANDS = ("predict", "evaluate", "new", "plugins", "inspect")


def main() -> None:
    run_main(_dispatch)


def _dispatch() -> int:
    parser = argparse.ArgumentParser("voxage", description="Estimate a speaker's age from speech.")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = import_module(f"voxage.cli.{name}")
        description = module.__doc__ or ""
        command = commands.add_parser(
            name,
            help=description.partition("\n")[0],
            description=description,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    args, left_over = parser.parse_known_args()
    # Where MODEL may be left out, argparse stops at an option that stands between the paths.
    if left_over and args.command in ("predict", "evaluate"):
        args = commands.choices[args.command].parse_intermixed_args(sys.argv[2:])
    elif left_over:
        parser.error(f"unrecognized arguments: {' '.join(left_over)}")
    return args.run(args)
