"""Child processes that cannot outlive this one, even if it is killed with SIGKILL."""

import os
import signal
import subprocess
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from typing import Any, Self

from voxage.jobs.worker import exit_on_signal

# The watchdog leads the group, and waits on a pipe that closes however this process ends. A line
# on the pipe tells it that the work is complete; without one, it first runs the given command.
WATCHDOG = "trap '' HUP INT TERM; read -r complete || \"$@\"; kill -s KILL 0"


class ProcessGroup:
    """On leaving the block, end every process started in it, and their children.

    If the block is cut short, by an exception, Ctrl-C or SIGTERM, they first get a signal and
    `grace_seconds` to tidy up, and then the command `cancel` is run.
    """

    def __init__(self, cancel: Sequence[str] = ("true",), grace_seconds: float = 2) -> None:
        self._cancel = cancel
        self._grace_seconds = grace_seconds
        self._processes: list[subprocess.Popen[bytes]] = []
        self._afterwards = ExitStack()

    def __enter__(self) -> Self:
        self._watchdog = subprocess.Popen(
            ["sh", "-c", WATCHDOG, "watchdog", *self._cancel],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            process_group=0,
        )
        if threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGTERM, exit_on_signal)
            self._afterwards.callback(signal.signal, signal.SIGTERM, previous)
        return self

    def start(self, command: Sequence[str], **popen_options: Any) -> "subprocess.Popen[bytes]":
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, process_group=self._watchdog.pid, **popen_options
        )
        self._processes.append(self._afterwards.enter_context(process))
        return process

    def running(self) -> bool:
        return any(process.poll() is None for process in self._processes)

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        with self._afterwards:
            try:
                if error_type:
                    self._stop(signal.SIGINT if error_type is KeyboardInterrupt else signal.SIGTERM)
            finally:
                self._watchdog.communicate(b"" if error_type else b"\n")

    def _stop(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._watchdog.pid, number)
        deadline = time.monotonic() + self._grace_seconds
        while self.running() and time.monotonic() < deadline:
            time.sleep(0.01)
