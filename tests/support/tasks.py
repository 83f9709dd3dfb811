"""Tasks for the tests of run_tasks. A job has to be able to import them."""

import ctypes
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from voxage.base.errors import VoxageError
from voxage.jobs.status import report_activity, report_fraction


def act(path):
    """Do what the file's name says, then write into it how this process looks."""
    print(f"working on {path.name}")
    report_activity(f"recording {path.name}")
    match path.stem.rstrip("0123456789"):
        case "refuse":
            error = VoxageError("it is silent")
            error.add_note(f"recording: {path.name}")
            raise error
        case "bug":
            raise ZeroDivisionError("a bug")
        case "full":
            Path("/dev/full").write_text("x")
        case "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        case "segfault":
            ctypes.string_at(0)
        case "hungry":
            bytearray(1 << 60)
        case "evicted":  # Slurm says why in the launcher's queue log, and kills the whole job
            job = os.environ["SLURM_JOB_ID"]
            os.write(3, f"slurmstepd: error: Job {job} exceeded memory limit\n".encode())
            os.killpg(0, signal.SIGKILL)
        case "quit":
            os._exit(0)
        case "overtime":
            print("slurmstepd: error: *** JOB 7 ON n1 CANCELLED AT 12:00 DUE TO TIME LIMIT ***")
            os.kill(os.getpid(), signal.SIGTERM)
        case "hang":
            report_fraction(0.5)
            child = subprocess.Popen(["sleep", "600"])
            path.with_suffix(".child").write_text(str(child.pid))
            path.with_suffix(".pid").write_text(str(os.getpid()))
            time.sleep(600)
        case "half":
            report_fraction(0.5)
            while not path.with_suffix(".seen").exists():
                time.sleep(0.01)
    seen = {"pid": os.getpid(), "cwd": str(Path.cwd()), "modules": list(sys.modules)}
    path.write_text(json.dumps(seen | {"environment": dict(os.environ)}))


def count_blas_threads(path):
    import numpy  # noqa: F401 - it loads the BLAS
    from threadpoolctl import threadpool_info

    path.write_text(str(max(pool["num_threads"] for pool in threadpool_info())))


def start_hanging_step(folder, cmd):
    """Start a process whose two jobs write hang1.pid and hang2.pid, and never end."""
    code = (
        "import signal, sys; from pathlib import Path; from support.tasks import act;"
        "from voxage.jobs.launch import Launch; from voxage.jobs.run import run_tasks;"
        "signal.signal(signal.SIGINT, signal.default_int_handler);"
        "run_tasks(act, [Path('hang1'), Path('hang2')], name='hang',"
        " launch=Launch(2, sys.argv[1], Path('log')))"
    )
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
    return subprocess.Popen(
        [sys.executable, "-c", code, cmd], cwd=folder, env=environment, stderr=subprocess.DEVNULL
    )
