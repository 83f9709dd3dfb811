"""Run one stage script, with its output both shown and logged."""

import os
import selectors
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import IO

from voxage.base.command import JOURNAL_VARIABLE
from voxage.base.console import TERMINAL_VARIABLE, say
from voxage.base.errors import VoxageError
from voxage.jobs.group import ProcessGroup
from voxage.jobs.launch import RECIPE_VARIABLE
from voxage.recipe.experiment import Corpora
from voxage.recipe.layout import Stage
from voxage.recipe.options import Options
from voxage.recipe.workdir import WorkDir

SECONDS_TO_CANCEL_JOBS = 10


def run_stage(
    stage: Stage, options: Options, corpora: Corpora | None, lock: IO[str], journal: Path
) -> None:
    """The stage's processes hold `lock` too, and do not outlive this one."""
    work = WorkDir(options.work_dir)
    log_path = work.log(stage)
    say(f"\nStage {stage.number}: {stage.summary}")
    start = time.monotonic()
    with (
        log_path.open("wb", buffering=0) as log,
        ProcessGroup(grace_seconds=SECONDS_TO_CANCEL_JOBS) as group,
    ):
        command = shlex.join([str(stage.script), "--nj", str(options.nj), "--cmd", options.cmd])
        log.write(os.fsencode(f"# {command}\n# Started {time.strftime('%Y-%m-%d %H:%M:%S')}\n"))
        process = group.start(
            ["bash", str(stage.script)],
            cwd=work.folder,
            env=os.environ | _variables(stage, options, corpora) | {JOURNAL_VARIABLE: str(journal)},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[lock.fileno()],
        )
        _relay(process, log)
        status = process.wait()
        seconds = time.monotonic() - start
        with suppress(OSError):
            log.write(f"# Ended with status {status} after {seconds:.1f} s\n".encode())
    if status:
        raise VoxageError(
            f"Stage {stage.number} failed; its log is {log_path}\n"
            f"Mend the cause above, and go on with --stage {stage.number}."
        )
    say(f"Stage {stage.number} took {seconds:.1f} s.")


def _variables(stage: Stage, options: Options, corpora: Corpora | None) -> dict[str, str]:
    """What enter_stage.sh hands to the script."""
    work = WorkDir(options.work_dir)
    variables: dict[str, str | int | Path] = {
        "VOXAGE_STAGE": stage.script,
        "VOXAGE_CONFIG": work.config.relative_to(work.folder),
        "VOXAGE_NJ": options.nj,
        "VOXAGE_CMD": options.cmd,
        "PYTHONUNBUFFERED": 1,
        RECIPE_VARIABLE: options.recipe.folder,
        TERMINAL_VARIABLE: "",
    }
    if sys.stderr.isatty():  # the steps see only pipes
        variables[TERMINAL_VARIABLE] = os.ttyname(sys.stderr.fileno())
        variables["COLUMNS"] = shutil.get_terminal_size().columns
    preparers = options.recipe.preparers()
    for prefix, corpus in (("", corpora and corpora.main), ("UBM_", corpora and corpora.ubm)):
        variables[f"VOXAGE_{prefix}PREPARER"] = preparers.get(corpus.name, "") if corpus else ""
        variables[f"VOXAGE_{prefix}CORPUS_DIR"] = (corpus and corpus.path) or ""
    return {name: str(value) for name, value in variables.items()}


def _relay(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> None:
    """Pass on each stream as it comes, until the stage has ended and nothing is left to read."""
    with selectors.DefaultSelector() as pipes:
        for pipe, stream in ((process.stdout, sys.stdout), (process.stderr, sys.stderr)):
            assert pipe
            pipes.register(pipe, selectors.EVENT_READ, stream.buffer)
        while pipes.get_map():
            ended = process.poll() is not None
            ready = pipes.select(timeout=0.2)
            if ended and not ready:  # something that it left behind holds the pipes open
                break
            for key, _ in ready:
                if not (chunk := os.read(key.fd, 1 << 16)):
                    pipes.unregister(key.fd)
                key.data.write(chunk)
                key.data.flush()
                with suppress(OSError):  # a full disk must not hide the message that says so
                    log.write(chunk)
