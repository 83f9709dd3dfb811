"""Timing whole processes."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

HAS_KALDI = shutil.which("compute-mfcc-feats") is not None
NO_KALDI = "Kaldi is not on PATH, so there is no ratio"
# A child's peak memory starts at its parent's, so a small process does the measuring.
MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stderr=subprocess.STDOUT)
wall, used = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime, wall, used.ru_maxrss / 1024, file=sys.stderr)
sys.exit(status != 0)
"""


class Cost(NamedTuple):
    """Seconds, and the largest process's peak memory in MB."""

    cpu: float
    wall: float
    memory: float
    output: str

    def __str__(self):
        return f"{self.cpu:.1f} s CPU, {self.wall:.1f} s wall, {self.memory:.0f} MB"


def timed(line, cwd=None):
    """Run a shell command line, counting the CPU time of all that it starts."""
    command = [sys.executable, "-S", "-c", MEASURE, "bash", "-o", "pipefail", "-ec", line]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{line}\n{done.stdout[-3000:]}")
    return Cost(*map(float, done.stderr.split()), done.stdout)


def best_of(runs, line, cwd=None):
    return cheapest(timed(line, cwd) for _ in range(runs))


def cheapest(costs):
    """Taking the cheapest of several runs leaves out compilation and a cold disk cache."""
    return min(costs, key=lambda cost: cost.cpu)


def workload(name, *arguments):
    """The command line that runs a function of workloads.py as a process of its own."""
    script = Path(__file__).with_name("workloads.py")
    return shlex.join([sys.executable, str(script), name, *map(str, arguments)])


def ratio(work, ours, peer, theirs):
    return f"{work}: {ours:.2f} s; {peer}: {theirs:.1f} s; {theirs / ours:.2f}x"
