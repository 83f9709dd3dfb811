"""A work directory: data/, exp/, and the runner's own files in them."""

import errno
import fcntl
import os
import re
import shutil
import socket
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from pydantic import ValidationError

from voxage.base.atomic import PARTIAL_SUFFIX, write_text
from voxage.base.console import say
from voxage.base.errors import VoxageError
from voxage.recipe.experiment import Experiment
from voxage.recipe.layout import Stage

# A user's own "notes.partial" does not match.
LEFTOVER = re.compile(rf"\..+\.\w{{8}}{re.escape(PARTIAL_SUFFIX)}")
SECONDS_FOR_A_KILLED_RUN_TO_END = 1


@dataclass(frozen=True)
class WorkDir:
    folder: Path

    @property
    def data(self) -> Path:
        return self.folder / "data"

    @property
    def exp(self) -> Path:
        return self.folder / "exp"

    @property
    def config(self) -> Path:
        return self.exp / "config.yaml"

    @property
    def record(self) -> Path:
        return self.exp / "run.json"

    def log(self, stage: Stage) -> Path:
        return self.exp / "log" / f"{stage.script.stem}.log"

    def recall(self) -> Experiment:
        if not self.record.exists():
            return Experiment()
        try:
            return Experiment.model_validate_json(self.record.read_bytes())
        except ValidationError:
            raise VoxageError(
                f"{self.record} is damaged, or comes from another version of voxage. "
                "Remove it, and name the corpus and settings again."
            ) from None

    def remember(self, experiment: Experiment) -> None:
        write_text(self.record, experiment.model_dump_json(indent=2) + "\n")

    def lock(self) -> IO[str]:
        """Return a file that keeps other runs out for as long as any process has it open.

        The kernel releases the lock, so a killed run leaves nothing to clean up.
        """
        self.exp.mkdir(parents=True, exist_ok=True)
        file = (self.exp / ".lock").open("a+", encoding="utf-8")
        deadline = time.monotonic() + SECONDS_FOR_A_KILLED_RUN_TO_END
        while not _try_to_lock(file):
            if time.monotonic() > deadline:
                with file:
                    file.seek(0)
                    raise VoxageError(
                        f"Another run ({file.read().strip()}) is at work in {self.folder}. "
                        "Wait for it, stop it, or use another --work-dir."
                    )
            time.sleep(0.05)
        file.truncate(0)
        print(f"process {os.getpid()} on {socket.gethostname()}", file=file, flush=True)
        return file

    def remove_leftovers(self) -> None:
        """Remove the half-written files of a killed run. Call this with the lock held."""
        pattern = f".*{PARTIAL_SUFFIX}"
        found = [*self.folder.glob(pattern), *self.data.rglob(pattern), *self.exp.rglob(pattern)]
        for path in found:
            if not LEFTOVER.fullmatch(path.name):
                continue
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)

    def data_stamps(self) -> dict[Path, int]:
        """The time of change of each table in the data directories."""
        tables = [
            path for name in ("train", "test*", "ubm") for path in self.data.glob(f"{name}/*")
        ]
        return {path: path.lstat().st_mtime_ns for path in tables}


def _try_to_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    except OSError as error:  # some clusters mount their disks without locks
        if error.errno not in (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP):
            raise
        say("warning: this file system has no locks, so nothing keeps a second run out.")
    return True
