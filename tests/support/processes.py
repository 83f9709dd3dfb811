"""Waiting for things that other processes do."""

import subprocess
import time


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


def is_alive(pid):
    """A zombie counts as dead: a container's first process may never collect it."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")


def pid_in(path):
    """Wait for a process to write its id."""
    return int(wait_until(lambda: path.exists() and path.read_text()))
