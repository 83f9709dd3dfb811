"""What every command line shares: its parser, and errors without tracebacks."""

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.errors import VoxageError

if TYPE_CHECKING:
    from voxage.config import Config


def step_parser(description: str | None, *, config: bool = True) -> argparse.ArgumentParser:
    """Start a step's parser from its module docstring, which ends with an example."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if config:
        parser.add_argument("--config", type=Path, metavar="FILE", help="YAML settings")
        parser.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="override one setting"
        )
    return parser


def config_of(args: argparse.Namespace) -> "Config":
    from voxage.config import load_config

    return load_config([args.config] if args.config else [], args.set)


def run_main(main: Callable[[], int | None]) -> None:
    """Run a command and exit. What the user can fix is one message; only bugs get a traceback."""
    try:
        sys.exit(main())
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (VoxageError, OSError) as error:
        sys.exit("\n".join([f"error: {error}", *getattr(error, "__notes__", [])]))
    except KeyboardInterrupt:
        sys.exit(130)
