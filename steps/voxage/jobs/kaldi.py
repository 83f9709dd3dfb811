"""Jobs that one of Kaldi's launchers starts: run.pl, queue.pl, slurm.pl and their like."""

import os
import re
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from voxage.base.atomic import PARTIAL_SUFFIX
from voxage.base.errors import VoxageError
from voxage.jobs.batch import Batch
from voxage.jobs.group import ProcessGroup
from voxage.jobs.launch import recipe_folder
from voxage.jobs.waiting import Wait, waiting_for

SECONDS_TO_CANCEL = 5
LOG_LINK = Path(".logs")


@contextmanager
def running_by_launcher(batch: Batch, launcher: list[str]) -> Iterator[Wait]:
    """The launcher reads path.sh and conf/ in its current directory, whose name it does not quote.

    Where this directory will not do for that, it is called in a temporary one that mirrors it.
    """
    script = batch.write_script().relative_to(batch.log_dir)
    for old_log in batch.queue_logs:
        old_log.unlink(missing_ok=True)
    program, *options = launcher
    folder, log_dir = Path.cwd(), Path(os.path.relpath(batch.log_dir.resolve()))
    cancel = ["true"]
    with ExitStack() as stack:
        if not (_is_plain(folder) and _is_plain(log_dir) and _has_launcher_files()):
            folder, log_dir = stack.enter_context(_mirror(batch.log_dir)), LOG_LINK
            program = str(Path(program).absolute()) if os.sep in program else program
            cancel = ["rm", "-r", str(folder)]
        group = stack.enter_context(ProcessGroup(cancel, SECONDS_TO_CANCEL, needs_sigterm=True))
        jobs, log = f"JOB=1:{len(batch.jobs)}", log_dir / batch.log("JOB").name
        with batch.launcher_log.open("wb") as output:
            group.start(
                [program, *options, jobs, str(log), "sh", str(log_dir / script), "JOB"],
                cwd=folder,
                env=os.environ | {"PWD": str(folder)},
                stdout=output,
                stderr=subprocess.STDOUT,
            )
        yield waiting_for(group, batch)


def _is_plain(path: Path) -> bool:
    """Whether a path survives the launcher's shell, and its replacing of JOB."""
    return bool(re.fullmatch(r"[\w./][\w./@+-]*", str(path))) and "JOB" not in str(path)


def _has_launcher_files() -> bool:
    recipe_s = recipe_folder().glob("conf/*.conf")
    return Path("path.sh").is_file() and all(Path("conf", it.name).exists() for it in recipe_s)


@contextmanager
def _mirror(log_dir: Path) -> Iterator[Path]:
    """Yield a plainly named folder of links to all that is here, and to the recipe's conf/."""
    here = Path.cwd()
    links = {Path(path.name): path for path in here.iterdir()} | {LOG_LINK: log_dir}
    for own in ("conf", "path.sh"):
        links.pop(Path(own), None)
    for source in (recipe_folder().absolute(), here):
        links |= {path.relative_to(source): path for path in source.glob("conf/*")}
    folder = Path(tempfile.mkdtemp(PARTIAL_SUFFIX, ".launch.", _plain_folder_near(here)))
    try:
        (folder / "conf").mkdir()
        for name, target in links.items():
            (folder / name).symlink_to(target)
        lines = [f"cd {shlex.quote(str(here))}", "[ ! -f path.sh ] || . ./path.sh", f"cd {folder}"]
        (folder / "path.sh").write_text("\n".join(lines) + "\n", errors="surrogateescape")
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _plain_folder_near(here: Path) -> Path:
    """Every node has to see it, so it is on the work directory's own file system, or is home."""
    above = [folder for folder in here.parents if folder.stat().st_dev == here.stat().st_dev]
    for folder in (here, *above, Path.home().resolve()):
        if _is_plain(folder) and os.access(folder, os.W_OK):
            return folder
    raise VoxageError(
        f"Kaldi's launchers cannot work in {here}, since they do not quote its name. "
        "Use a directory whose path has no spaces or signs, or --cmd slurm."
    )
