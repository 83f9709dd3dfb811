"""Child processes that cannot outlive this one, even if it is killed with SIGKILL."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

SECONDS_TO_TIDY_UP = 2

# The watchdog leads the group, and waits on a pipe that closes however this process ends. A line
# on the pipe tells it that the work is complete; without one, it first runs the given command.
WATCHDOG = "trap '' HUP INT TERM; read -r complete || \"$@\"; kill -s KILL 0"


class ProcessGroup:
    """On leaving the block, end every process started in it, and their children.

    `cancel` is a command to run if the block is left in any way but by its end.
    """

    def __init__(self, cancel: Sequence[str] = ("true",)) -> None:
        self._cancel = cancel
        self._processes: list[subprocess.Popen[bytes]] = []

    def __enter__(self) -> Self:
        self._watchdog = subprocess.Popen(
            ["sh", "-c", WATCHDOG, "watchdog", *self._cancel],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        return self

    def start(self, command: Sequence[str], log: Path) -> None:
        with log.open("wb") as file:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=subprocess.STDOUT,
                process_group=self._watchdog.pid,
            )
        self._processes.append(process)

    def running(self) -> bool:
        return any(process.poll() is None for process in self._processes)

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        try:
            if error_type:
                self._terminate()
        finally:
            self._watchdog.communicate(b"" if error_type else b"\n")
            for process in self._processes:
                process.wait()

    def _terminate(self) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._watchdog.pid, signal.SIGTERM)
        deadline = time.monotonic() + SECONDS_TO_TIDY_UP
        while self.running() and time.monotonic() < deadline:
            time.sleep(0.01)
