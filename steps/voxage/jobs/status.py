"""What a job says of itself, one JSON line at a time, and all that its parent believes.

Launchers lose exit codes. The file is opened anew for each line and each reading, which is what
makes a write on one node of a network file system visible on another.
"""

import json
import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

STATUS_VARIABLE = "VOXAGE_JOB_STATUS"
ACTIVITY_SUFFIX = ".activity"


def record(event: str, value: Any = None) -> None:
    """Add to this job's status. Outside a job, do nothing."""
    if path := os.environ.get(STATUS_VARIABLE):
        with Path(path).open("a", encoding="ascii") as file:
            file.write(json.dumps([event, value]) + "\n")


def report_activity(activity: str) -> None:
    """Name what the task now works on, as "recording a.wav", in case the job dies on it."""
    if path := os.environ.get(STATUS_VARIABLE):
        # This is said for every recording, so it overwrites a file that stays open.
        os.pwrite(_activity_file(path), os.fsencode(activity) + b"\0", 0)


@cache
def _activity_file(status_path: str) -> int:
    return os.open(status_path + ACTIVITY_SUFFIX, os.O_WRONLY | os.O_CREAT, 0o600)


def report_fraction(fraction: float) -> None:
    """Move the progress bar within one long task."""
    record("fraction", fraction)


@dataclass
class JobStatus:
    path: Path
    started: bool = False
    slurm_id: str = ""
    tasks_done: int = 0
    fraction: float = 0.0
    errors: list[str] = field(default_factory=list)
    finished: bool = False
    exit_status: int | None = None
    _bytes_read: int = 0

    @property
    def succeeded(self) -> bool:
        return self.finished and not self.errors

    @property
    def activity(self) -> str:
        path = Path(f"{self.path}{ACTIVITY_SUFFIX}")
        return os.fsdecode(path.read_bytes().partition(b"\0")[0]) if path.exists() else ""

    def refresh(self) -> None:
        with self.path.open("rb") as file:
            file.seek(self._bytes_read)
            for line in file:
                if not line.endswith(b"\n"):
                    break
                self._bytes_read += len(line)
                try:
                    self._apply(*json.loads(line))
                except ValueError:  # a full disk cut a line short
                    continue

    def _apply(self, event: str, value: Any) -> None:
        match event:
            case "started":  # a scheduler may start a job again, after preempting it
                self.started, self.tasks_done, self.errors, self.exit_status = True, 0, [], None
                self.slurm_id = value
            case "fraction":
                self.fraction = value
            case "error":
                self.errors.append(value)
            case "done":
                self.tasks_done, self.fraction = self.tasks_done + 1, 0.0
            case "finished":
                self.finished = True
            case "exit":
                self.exit_status = value
