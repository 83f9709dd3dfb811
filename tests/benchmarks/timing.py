"""Timing whole processes."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HAS_KALDI = shutil.which("compute-mfcc-feats") is not None
NO_KALDI = "Kaldi is not on PATH, so there is no ratio"


class Cost(NamedTuple):
    """Seconds, and the largest process's peak memory in MB."""

    cpu: float
    wall: float
    memory: float
    output: str

    def __str__(self):
        return f"{self.cpu:.1f} s CPU, {self.wall:.1f} s on all cores, {self.memory:.0f} MB"


def timed(line, cwd=None):
    """Run a shell command line, counting the CPU time of all that it starts."""
    start = time.perf_counter()
    process = subprocess.Popen(
        ["bash", "-o", "pipefail", "-ec", line],
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{line}\n{output[-3000:]}")
    wall = time.perf_counter() - start
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024, output)


def best_of(runs, line, cwd=None):
    """The cheapest run, which also leaves out compilation and a cold disk cache."""
    return min((timed(line, cwd) for _ in range(runs)), key=lambda cost: cost.wall)


def workload(name, *arguments):
    """The command line that runs a function of workloads.py as a process of its own."""
    script = Path(__file__).with_name("workloads.py")
    return shlex.join([sys.executable, str(script), name, *map(str, arguments)])


def ratio(work, ours, peer, theirs):
    return f"{work}: {ours:.1f} s; {peer}: {theirs:.1f} s; {theirs / ours:.1f}x"
