"""The inside of a job. Every job imports this, so it imports next to nothing."""

import ctypes
import faulthandler
import pickle
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from voxage.base.console import say
from voxage.base.errors import VoxageError
from voxage.jobs.status import record, report_activity

Work = tuple[Callable[[Any], object], Sequence[Any]]

# glibc's M_TRIM_THRESHOLD and M_MMAP_THRESHOLD, with their values in bytes.
MALLOC_OPTIONS = {-1: 128 << 20, -3: 32 << 20}


def run_job(get_work: Callable[[], Work]) -> int:
    """Call a function on each of a job's tasks, and return the job's exit status."""
    faulthandler.enable()
    signal.signal(signal.SIGTERM, exit_on_signal)
    _reuse_freed_memory()
    try:
        return _run_tasks(*get_work())
    except (OSError, MemoryError) as error:
        _fail(_describe(error))
    except Exception as error:
        record("error", f"{type(error).__name__}: {_describe(error)}")
        raise
    return 1


def read_work(task_file: Path) -> Work:
    """Load what `Batch.write_script` stored for one job."""
    with task_file.open("rb") as file:
        sys.path[:] = pickle.load(file)  # a launcher may have dropped PYTHONPATH
        work: Work = pickle.load(file)
    return work


def exit_on_signal(number: int, frame: object) -> None:
    """Unwind instead of dying, so that half-written files are removed."""
    sys.exit(128 + number)


def _reuse_freed_memory() -> None:
    """A task frees what the next one needs. Fresh pages cost up to a fifth of a job's time."""
    with suppress(AttributeError):  # another C library
        for option, value in MALLOC_OPTIONS.items():
            ctypes.CDLL(None).mallopt(option, value)


def _run_tasks(function: Callable[[Any], object], tasks: Sequence[Any]) -> int:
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
