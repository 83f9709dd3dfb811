"""Slurm's settings, and the sbatch command that runs a batch as a job array."""

import os
import shlex
from pathlib import Path

from voxage.base.configuration.layers import read_layers, resolve
from voxage.base.locate import locate
from voxage.base.settings import Settings
from voxage.jobs.batch import Batch
from voxage.jobs.launch import RECIPE_VARIABLE


class SlurmSettings(Settings):
    """What each job asks for. Whatever is left out is left to the cluster's own defaults."""

    partition: str | int | None = None
    account: str | int | None = None
    memory: str | int | None = None
    time: str | int | None = None
    options: tuple[str, ...] = ()


def load_slurm_settings(*folders: Path) -> SlurmSettings:
    """Read the first conf/slurm.yaml of these folders, or else the shared one."""
    candidates = [folder / "conf" / "slurm.yaml" for folder in folders]
    path = next(filter(Path.is_file, candidates), locate("conf") / "slurm.yaml")
    return resolve(SlurmSettings, read_layers([path]))


def sbatch_command(batch: Batch, job_name: str, extra_options: list[str]) -> list[str]:
    settings = load_slurm_settings(Path(), Path(os.environ.get(RECIPE_VARIABLE, ".")))
    requests = {
        "partition": settings.partition,
        "account": settings.account,
        "mem": settings.memory,
        "time": settings.time,
        "cpus-per-task": batch.threads,
    }
    log_pattern = "%a".join(part.replace("%", "%%") for part in str(batch.log("\0")).split("\0"))
    return [
        "sbatch",
        *(f"--{option}={value}" for option, value in requests.items() if value is not None),
        *(word for option in settings.options for word in shlex.split(option)),
        *extra_options,
        "--wait",
        f"--job-name={job_name}",
        f"--array=1-{len(batch.statuses)}",
        f"--output={log_pattern}",
        f'--wrap=exec sh {shlex.quote(str(batch.script))} "$SLURM_ARRAY_TASK_ID"',
    ]
