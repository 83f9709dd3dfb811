"""The inside of a job. Every job imports this, so it imports next to nothing."""

import faulthandler
import pickle
import signal
import sys
from pathlib import Path

from voxage.base.console import say
from voxage.base.errors import VoxageError
from voxage.jobs.status import record, report_activity


def run_job(task_file: Path) -> int:
    """Run the tasks that `Batch` wrote for one job, and return the job's exit status."""
    faulthandler.enable()
    signal.signal(signal.SIGTERM, exit_on_signal)
    try:
        return _run_tasks(task_file)
    except (OSError, MemoryError) as error:
        _fail(_describe(error))
    except Exception as error:
        record("error", f"{type(error).__name__}: {_describe(error)}")
        raise
    return 1


def exit_on_signal(number: int, frame: object) -> None:
    """Unwind instead of dying, so that half-written files are removed."""
    sys.exit(128 + number)


def _run_tasks(task_file: Path) -> int:
    with task_file.open("rb") as file:
        sys.path[:] = pickle.load(file)  # a launcher may have dropped PYTHONPATH
        function, tasks = pickle.load(file)
    failed = False
    for task in tasks:
        try:
            function(task)
        except VoxageError as error:
            _fail(_describe(error))
            failed = True
        report_activity("")
        record("done")
    record("finished")
    return int(failed)


def _describe(error: Exception) -> str:
    text = f"Out of memory. {error}".strip() if isinstance(error, MemoryError) else str(error)
    return "\n".join([text, *getattr(error, "__notes__", [])])


def _fail(message: str) -> None:
    record("error", message)
    say(message)
