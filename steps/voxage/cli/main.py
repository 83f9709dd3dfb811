"""The voxage command."""

import argparse
from importlib import import_module

from voxage.base.command import run_main

COMMANDS = ("predict", "evaluate", "new", "plugins", "inspect")


def main() -> None:
    run_main(_dispatch)


def _dispatch() -> int:
    parser = argparse.ArgumentParser("voxage", description="Estimate a speaker's age from speech.")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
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
    args = parser.parse_args()
    return args.run(args)
