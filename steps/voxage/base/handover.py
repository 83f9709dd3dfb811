"""A step that a stage script starts can hand itself over to the runner, which runs it in a fork.

The runner has already imported the libraries and verified the files that every step needs, so the
fork starts some 0.3 s sooner. The script sees no difference: the step's own process stands in for
the fork, and ends as it does. voxage.recipe.step_server is the other side.
"""

import json
import os
import signal
import socket
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

SERVER_VARIABLE = "VOXAGE_STEP_SERVER"
# A script changes these as a matter of course, and no library reads them as it loads.
SHELL_VARIABLES = ("VOXAGE_", "PATH=", "PWD=", "OLDPWD=", "SHLVL=", "_=")
PROCESS = Path("/proc/self")


def conditions(variables: Iterable[str]) -> list[str]:
    """What a fork cannot change: how Python was started, with which NAME=VALUE, and its limits."""
    status = (PROCESS / "status").read_text().splitlines()
    return [
        repr((sys.path[1:], sys.flags, sys.warnoptions, sys._xoptions, os.nice(0))),
        (PROCESS / "limits").read_text(),
        *(line for line in status if line.startswith(("Umask", "Uid", "Gid", "Cpus_allowed:"))),
        *sorted(each for each in variables if each and not each.startswith(SHELL_VARIABLES)),
    ]


def hand_over(imports: Sequence[str]) -> None:
    """Have the runner run this step, and exit as it ends. Return if the step has to run here."""
    descriptor = os.environ.pop(SERVER_VARIABLE, "")
    # A fork would not have the open file that the shell names for <(...).
    if not descriptor or "/dev/fd/" in " ".join(sys.argv):
        return
    try:
        server = socket.socket(fileno=int(descriptor))
    except OSError:  # whatever started this step has not passed the socket on
        return
    own_end, runner_end = socket.socketpair()
    with server, runner_end:
        socket.send_fds(server, [b"\0"], [runner_end.fileno(), 0, 1, 2])
    with own_end, own_end.makefile("rw") as line:
        request = {
            "conditions": conditions(os.fsdecode((PROCESS / "environ").read_bytes()).split("\0")),
            "parent": os.getppid(),
            "imports": imports,
            "argv": sys.argv,
            "folder": str(Path.cwd()),
            "environment": dict(os.environ),
        }
        print(json.dumps(request), file=line, flush=True)
        status = json.loads(line.readline() or "1")
    if status is None:
        return
    if status < 0:  # killed by that signal, which the shell is to report
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status)
