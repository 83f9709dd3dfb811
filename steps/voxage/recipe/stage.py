"""Run one stage script, with its output both shown and logged."""

import os
import selectors
import shlex
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

from voxage.base.command import JOURNAL_VARIABLE
from voxage.base.console import TERMINAL_VARIABLE, say
from voxage.base.errors import VoxageError
from voxage.jobs.group import ProcessGroup
from voxage.jobs.launch import RECIPE_VARIABLE
from voxage.recipe.experiment import Corpora, corpus_variables
from voxage.recipe.layout import Stage
from voxage.recipe.options import Options
from voxage.recipe.step_server import StepServer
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
        selectors.DefaultSelector() as events,
        StepServer(group, events) as server,
    ):
        command = shlex.join([str(stage.script), "--nj", str(options.nj), "--cmd", options.cmd])
        log.write(os.fsencode(f"# {command}\n# Started {time.strftime('%Y-%m-%d %H:%M:%S')}\n"))
        variables = _variables(stage, options, corpora) | {JOURNAL_VARIABLE: str(journal)}
        process = server.start(
            ["bash", str(stage.script)],
            cwd=work.folder,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            pass_fds=[lock.fileno()],
        )
        _relay(process, log, events)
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
    variables |= corpus_variables(corpora, options.recipe.preparers())
    return {name: str(value) for name, value in variables.items()}


def _relay(
    process: "subprocess.Popen[bytes]", log: IO[bytes], events: selectors.BaseSelector
) -> None:
    """Pass on each stream as it comes, until the stage has ended and nothing is left to read."""
    pipes = {process.stdout: sys.stdout.buffer, process.stderr: sys.stderr.buffer}

    def pass_on(pipe: IO[bytes]) -> None:
        stream = pipes[pipe]
        if not (chunk := os.read(pipe.fileno(), 1 << 16)):
            events.unregister(pipe)
            del pipes[pipe]
        stream.write(chunk)
        stream.flush()
        with suppress(OSError):  # a full disk must not hide the message that says so
            log.write(chunk)

    for pipe in pipes:
        assert pipe
        events.register(pipe, selectors.EVENT_READ, partial(pass_on, pipe))
    while True:
        ended = process.poll() is not None
        if ended and not pipes:
            return
        # A script that sends its output elsewhere has closed the pipes, and still needs its steps.
        ready = events.select(timeout=0.2 if pipes else 0.01)
        if ended and not ready:  # something that it left behind holds the pipes open
            return
        for key, _ in ready:
            key.data()
