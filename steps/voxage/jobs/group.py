"""Child processes that cannot outlive this one, even if it is killed with SIGKILL."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Any, Self

from voxage.jobs.worker import exit_on_signal

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

# The watchdog leads the group, and waits on a pipe that closes however this process ends. A line
# on the pipe tells how the work ended. Without one, this process was killed and has warned nobody.
WATCHDOG = """
trap '' HUP INT TERM
warning_seconds=$1; shift
read -r ending || [ "$warning_seconds" = 0 ] || { kill -s TERM 0; sleep "$warning_seconds"; }
[ "$ending" = complete ] || "$@"
kill -s KILL 0
"""


def can_fork() -> bool:
    """A fork inherits the locks that other threads hold, and macOS's libraries start threads."""
    return sys.platform == "linux" and threading.active_count() == 1


class ProcessGroup:
    """On leaving the block, end every process started in it, and their children.

    If the block is cut short, by an exception, Ctrl-C or SIGTERM, they first get a signal and
    `grace_seconds` to tidy up, and then the command `cancel` is run. With `needs_sigterm`, that
    signal is always SIGTERM, and they get it even if this process is killed.
    """

    def __init__(
        self,
        cancel: Sequence[str] = ("true",),
        grace_seconds: int = 2,
        needs_sigterm: bool = False,
    ) -> None:
        self._cancel = cancel
        self._grace_seconds = grace_seconds
        self._needs_sigterm = needs_sigterm
        self._exit_statuses: list[Callable[[], int | None]] = []
        self._afterwards = ExitStack()

    def __enter__(self) -> Self:
        warning_seconds = self._grace_seconds if self._needs_sigterm else 0
        self._watchdog = subprocess.Popen(
            ["sh", "-c", WATCHDOG, "watchdog", str(warning_seconds), *self._cancel],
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
        self._exit_statuses.append(self._afterwards.enter_context(process).poll)
        return process

    def fork(self, main: Callable[..., object], *arguments: object) -> "BaseProcess":
        """Call `main` in a copy of this process."""
        import multiprocessing

        def join_group_and_run() -> None:
            os.setpgid(0, self._watchdog.pid)
            assert self._watchdog.stdin
            self._watchdog.stdin.close()  # or the watchdog would not see its parent die
            main(*arguments)

        process = multiprocessing.get_context("fork").Process(target=join_group_and_run)
        process.start()
        assert process.pid
        with suppress(ProcessLookupError):  # the group may be killed before the child has joined it
            os.setpgid(process.pid, self._watchdog.pid)
        self._afterwards.callback(process.join)
        self._exit_statuses.append(lambda: process.exitcode)
        return process

    def running(self) -> bool:
        return any(exit_status() is None for exit_status in self._exit_statuses)

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        with self._afterwards:
            try:
                if error_type:
                    interrupted = error_type is KeyboardInterrupt and not self._needs_sigterm
                    self._stop(signal.SIGINT if interrupted else signal.SIGTERM)
            finally:
                self._watchdog.communicate(b"cut short\n" if error_type else b"complete\n")

    def _stop(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError):
            os.killpg(self._watchdog.pid, number)
        deadline = time.monotonic() + self._grace_seconds
        while self.running() and time.monotonic() < deadline:
            time.sleep(0.01)
