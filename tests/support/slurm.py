"""A private one-node Slurm cluster on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from support.processes import wait_until

PROGRAMS = ("munged", "slurmctld", "slurmd", "sbatch", "scancel", "scontrol", "squeue", "sinfo")
PARTITION = "test"
MAX_ARRAY_SIZE = 5
SETTINGS = """\
ClusterName=voxage
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller_port}
SlurmdPort={node_port}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
ReturnToService=2
MaxArraySize={max_array_size}
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName=localhost NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 RealMemory=8000
PartitionName={partition} Nodes=localhost Default=YES State=UP
"""


@contextmanager
def slurm_cluster():
    """Point SLURM_CONF at a fresh cluster of two CPUs, or skip the test with the reason."""
    search_path = f"{os.environ['PATH']}:/usr/sbin"
    programs = {name: shutil.which(name, path=search_path) for name in PROGRAMS}
    if missing := [name for name, path in programs.items() if not path]:
        pytest.skip(f"Slurm is not installed: no {', '.join(missing)}")
    if os.geteuid() != 0:
        pytest.skip("Slurm's daemons have to run as root")

    with ExitStack() as stack:
        # Not pytest's tmp_path, which can be too long for a socket's name.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm")))
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("SLURM_CONF", _configure(folder))
        log = stack.enter_context((folder / "daemons.log").open("w"))

        def start(name, *arguments):
            daemon = subprocess.Popen([programs[name], *arguments], stdout=log, stderr=log)
            stack.enter_context(daemon)
            stack.callback(daemon.terminate)

        munge_files = ("key-file", "pid-file", "seed-file")
        munge_options = [f"--{name}={folder}/munge.{name}" for name in munge_files]
        start("munged", "-F", "-f", f"--socket={folder}/munge.socket", *munge_options)
        try:
            wait_until((folder / "munge.socket").exists)
            start("slurmctld", "-D")
            start("slurmd", "-D", "-N", "localhost")
            wait_until(lambda: _ask("sinfo", "--noheader", "--format=%t") == ["idle"])
        except AssertionError:
            pytest.fail(f"Slurm did not start:\n{(folder / 'daemons.log').read_text()}")
        stack.callback(_empty_the_queue)
        yield


@pytest.fixture(scope="module")
def slurm():
    with slurm_cluster():
        yield


def queued_jobs():
    return _ask("squeue", "--noheader", "--format=%i")


def _configure(folder):
    key = folder / "munge.key-file"
    key.touch(mode=0o600)
    key.write_bytes(secrets.token_bytes(128))
    for name in ("state", "spool"):
        (folder / name).mkdir()
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        ports = {"controller_port": one.getsockname()[1], "node_port": two.getsockname()[1]}
    settings = SETTINGS.format(
        folder=folder, partition=PARTITION, max_array_size=MAX_ARRAY_SIZE, **ports
    )
    (folder / "slurm.conf").write_text(settings)
    return str(folder / "slurm.conf")


def _empty_the_queue():
    _ask("scancel", f"--partition={PARTITION}")
    wait_until(lambda: not queued_jobs())


def _ask(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout.split()
