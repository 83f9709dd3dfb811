"""How many jobs to run, by what means, and where they log."""

import os
import re
import shlex
import shutil
from pathlib import Path
from typing import NamedTuple

from voxage.base.cores import usable_cores
from voxage.base.errors import VoxageError

LOCAL = "local"
SLURM = "slurm"
# Steps run in the work directory; run.sh names the recipe's folder here, for its conf/.
RECIPE_VARIABLE = "VOXAGE_RECIPE"
# How Kaldi's launchers, sbatch and Grid Engine's qsub are asked for a job's threads.
THREADS_OPTION = re.compile(r"(?:^| )(?:--num-threads[ =]|--cpus-per-task[ =]|-c ?|-pe \S+ )(\d+)")


class Launch(NamedTuple):
    """`cmd` is "local", "slurm" with any sbatch options, or a Kaldi launcher's command line."""

    nj: int
    cmd: str
    log_dir: Path

    def threads_per_job(self, task_count: int) -> int:
        """The threads that each job may use: its share of this machine, or what `cmd` reserves."""
        if not task_count:  # as in a dry run, when the launcher may no longer be at hand
            return 1
        program, *options = launcher_words(self.cmd)
        if program == LOCAL:
            return max(1, min(self.nj, usable_cores()) // task_count)
        if program == SLURM:
            from voxage.jobs.slurm import sbatch_options

            options = sbatch_options(options)
        reserved = THREADS_OPTION.findall(" ".join(options))
        return max(1, int(reserved[-1])) if reserved else 1


def recipe_folder() -> Path:
    return Path(os.environ.get(RECIPE_VARIABLE, "."))


def launcher_words(cmd: str) -> list[str]:
    """Split --cmd as a shell would, and check that its program can be run."""
    try:
        words = shlex.split(cmd) or [LOCAL]
    except ValueError as error:
        raise VoxageError(f"--cmd {cmd}: {error}.") from None
    program = os.path.expanduser(words[0])  # noqa: PTH111 - Path would drop a leading ./
    if program == LOCAL:
        if words[1:]:
            raise VoxageError(f"--cmd {cmd}: '{LOCAL}' takes no options.")
    elif program == SLURM:
        if not shutil.which("sbatch"):
            raise VoxageError("--cmd slurm needs sbatch on PATH. Run it on a cluster's login node.")
    elif not shutil.which(program):
        raise VoxageError(
            f"--cmd: cannot find a program '{program}'. Give {LOCAL}, {SLURM}, or a Kaldi "
            "launcher such as queue.pl, with its path unless it is on PATH."
        )
    return [program, *words[1:]]
