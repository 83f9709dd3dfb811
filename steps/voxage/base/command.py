"""What every command line shares: its parser, and errors without tracebacks."""

import argparse
import atexit
import gc
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.dry_run import DRY_RUN
from voxage.base.errors import VoxageError

if TYPE_CHECKING:
    from voxage.base.configuration.validate import Model

JOURNAL_VARIABLE = "VOXAGE_JOURNAL"
OBJECTS_BETWEEN_COLLECTIONS = 50_000


def step_parser(description: str | None, *, config: bool = True) -> argparse.ArgumentParser:
    """Start a step's parser from its module docstring, which ends with an example."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    if config:
        parser.add_argument(
            "--config", type=Path, action="append", default=[], metavar="FILE", help="YAML settings"
        )
        parser.add_argument(
            "--set", action="append", default=[], metavar="KEY=VALUE", help="override one setting"
        )
    return parser


def settings_of(args: argparse.Namespace, section: "type[Model]") -> "Model":
    """The settings that a step's --config and --set give."""
    from voxage.base.configuration.layers import read_layers, resolve

    return resolve(section, read_layers(args.config, args.set))


def run_step(main: Callable[[], int | None], imports: Sequence[str] = ()) -> None:
    """Run a step that heeds `dry_run`, and note its command line for the stage that calls it.

    `imports` are slow modules that it needs. The runner imports them once, for all steps and jobs.
    """
    if DRY_RUN.get():
        main()
        return
    from voxage.base.handover import hand_over

    def start() -> int | None:
        hand_over(imports)
        if journal := os.environ.get(JOURNAL_VARIABLE):
            with Path(journal).open("a", encoding="ascii") as file:
                print(json.dumps([str(Path.cwd()), *sys.argv]), file=file)
        return main()

    run_main(start)


def run_main(main: Callable[[], int | None]) -> None:
    """Run a command and exit. What the user can fix is one message; only bugs get a traceback."""
    # Imports make many objects and no garbage, and OpenBLAS's idle threads spin for 0.1 s each.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        sys.exit(main())
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)
    except (VoxageError, OSError) as error:
        sys.exit("\n".join([f"error: {error}", *getattr(error, "__notes__", [])]))
    except KeyboardInterrupt:
        sys.exit(130)
