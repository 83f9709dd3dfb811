"""Messages and progress. Both go to standard error, which leaves standard output for results."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

# run.sh copies a stage's output to its log, and names the terminal here for the progress bars.
TERMINAL_VARIABLE = "VOXAGE_TERMINAL"
SECONDS_BETWEEN_LINES = 10


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that takes the count done so far: a bar on a terminal, else plain lines."""
    terminal = os.environ.get(TERMINAL_VARIABLE)
    if not terminal and not sys.stderr.isatty():
        yield _plain_lines(label, total)
        return

    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with ExitStack() as stack:
        file = stack.enter_context(Path(terminal).open("w")) if terminal else sys.stderr
        bar = stack.enter_context(
            Progress(console=Console(file=file), transient=True, redirect_stdout=False)
        )
        task = bar.add_task(escape(label), total=total)
        yield lambda done: bar.update(task, completed=done)


def _plain_lines(label: str, total: int) -> Callable[[int], None]:
    last_time, last_done = time.monotonic(), 0

    def update(done: int) -> None:
        nonlocal last_time, last_done
        if done != last_done and time.monotonic() - last_time >= SECONDS_BETWEEN_LINES:
            say(f"{label}: {done}/{total}")
            last_time, last_done = time.monotonic(), done

    return update
