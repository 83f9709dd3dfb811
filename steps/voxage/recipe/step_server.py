"""The runner's side of voxage.base.handover: it runs a stage's steps in forks of itself."""

import json
import os
import runpy
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from selectors import EVENT_READ, BaseSelector
from typing import TYPE_CHECKING, Any

from voxage.base.handover import PROCESS, SERVER_VARIABLE, conditions
from voxage.base.locate import locate
from voxage.jobs.group import ProcessGroup, can_fork

if TYPE_CHECKING:
    from multiprocessing.process import BaseProcess

COMMON_IMPORTS = ("voxage.stages.dataset", "voxage.stages.index", "voxage.jobs.local")


class StepServer(ExitStack):
    """Registers in `events` each thing that it waits for, with the function to call then."""

    def __init__(self, group: ProcessGroup, events: BaseSelector) -> None:
        super().__init__()
        self._group, self._events = group, events

    def start(
        self, command: list[str], env: dict[str, str], pass_fds: list[int], **options: Any
    ) -> "subprocess.Popen[bytes]":
        """Start a script in the group, and take the steps that it calls."""
        requests, steps_end = map(self.enter_context, socket.socketpair(type=socket.SOCK_DGRAM))
        if can_fork() and PROCESS.exists():
            self._conditions = conditions(map("=".join, env.items()))
            self._events.register(requests, EVENT_READ, partial(self._take, requests))
            env = env | {SERVER_VARIABLE: str(steps_end.fileno())}
        pass_fds = [*pass_fds, steps_end.fileno()]
        self._script = self._group.start(command, env=env, pass_fds=pass_fds, **options)
        return self._script

    def _take(self, requests: socket.socket) -> None:
        _, (descriptor, *streams), *_ = socket.recv_fds(requests, 1, 4)
        step = self.enter_context(socket.socket(fileno=descriptor))
        with step.makefile() as lines:
            line = lines.readline()
        if line.endswith("\n") and self._is_plain(request := json.loads(line)):
            for name in (*COMMON_IMPORTS, *request["imports"]):
                import_module(name)
            fork = self._group.fork(_be_step, request, streams)
            self._events.register(fork.sentinel, EVENT_READ, partial(self._end, fork, step))
            self._events.register(step, EVENT_READ, partial(self._abandon, fork, step))
        else:
            _reply(step, None)
        for stream in streams:
            os.close(stream)

    def _is_plain(self, request: dict[str, Any]) -> bool:
        """A step under `nice` or `timeout`, or with variables of its own, keeps its own process."""
        return bool(
            Path(request["folder"], request["argv"][0]).parent == locate("steps")
            and request["parent"] == self._script.pid
            and request["conditions"] == self._conditions
        )

    def _end(self, fork: "BaseProcess", step: socket.socket) -> None:
        self._events.unregister(fork.sentinel)
        with suppress(KeyError):
            self._events.unregister(step)
        fork.join()
        _reply(step, fork.exitcode)

    def _abandon(self, fork: "BaseProcess", step: socket.socket) -> None:
        """The step's own process has been killed."""
        with suppress(KeyError):
            self._events.unregister(step)
        fork.terminate()


def _reply(step: socket.socket, status: int | None) -> None:
    with suppress(OSError):
        step.sendall(f"{json.dumps(status)}\n".encode())


def _be_step(request: dict[str, Any], streams: list[int]) -> None:
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.stdout = open(1, "w", 1, errors="surrogateescape", closefd=False)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, errors="backslashreplace", closefd=False)  # noqa: SIM115
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    sys.argv = request["argv"]
    runpy.run_path(sys.argv[0], run_name="__main__")
