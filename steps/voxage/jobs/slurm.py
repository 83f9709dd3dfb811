"""Jobs as a Slurm array, and what they ask for."""

import re
import shlex
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from voxage.base.configuration.layers import read_layers, resolve
from voxage.base.locate import locate
from voxage.base.settings import Settings
from voxage.jobs.batch import Batch
from voxage.jobs.group import ProcessGroup
from voxage.jobs.launch import recipe_folder
from voxage.jobs.waiting import Wait, waiting_for

DEFAULT_MAX_ARRAY_SIZE = 1001
SECONDS_FOR_AN_ANSWER = 10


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


def sbatch_options(extra_options: list[str]) -> list[str]:
    """What the user asks for. Of two options of one name, sbatch takes the later."""
    settings = load_slurm_settings(Path(), recipe_folder())
    requests = {
        "partition": settings.partition,
        "account": settings.account,
        "mem": settings.memory,
        "time": settings.time,
    }
    return [
        *(f"--{option}={value}" for option, value in requests.items() if value is not None),
        *(word for option in settings.options for word in shlex.split(option)),
        *extra_options,
    ]


def largest_array() -> int:
    """The most jobs that the cluster takes in one array that counts from 1."""
    try:
        config = subprocess.run(
            ["scontrol", "show", "config"],
            capture_output=True,
            text=True,
            timeout=SECONDS_FOR_AN_ANSWER,
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        config = ""
    sizes = re.findall(r"MaxArraySize *= *(\d+)", config) or [DEFAULT_MAX_ARRAY_SIZE]
    counts = re.findall(r"max_array_tasks=(\d+)", config)
    return max(1, min([int(sizes[0]) - 1, *map(int, counts)]))


@contextmanager
def running_on_slurm(batch: Batch, extra_options: list[str]) -> Iterator[Wait]:
    # A name of its own lets the array be cancelled even before sbatch has told its id.
    job_name = f"{batch.name}-{uuid.uuid4().hex[:8]}"
    log_pattern = "%a".join(part.replace("%", "%%") for part in str(batch.log("\0")).split("\0"))
    command = [
        "sbatch",
        "--export=ALL",  # or a site's SBATCH_EXPORT=NONE would drop the environment
        f"--cpus-per-task={batch.threads}",
        *sbatch_options(extra_options),
        "--wait",
        f"--job-name={job_name}",
        f"--array=1-{len(batch.jobs)}",
        f"--output={log_pattern}",
        f'--wrap=exec sh {shlex.quote(str(batch.write_script()))} "$SLURM_ARRAY_TASK_ID"',
    ]
    with ProcessGroup(cancel=["scancel", f"--name={job_name}"]) as group:
        with batch.launcher_log.open("wb") as output:
            group.start(command, stdout=output, stderr=subprocess.STDOUT)
        yield waiting_for(group, batch, tidies_up=False)
