"""What each stage script did when it last ran, and whether that still holds.

A script's journal has the script's digest, and then the command line of each step that it called.
To learn whether a stage is up to date, the runner runs those steps dry. So it knows no step's
inputs or outputs, and whatever a script is edited to do is checked like the rest.
"""

import io
import json
import runpy
import sys
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import NamedTuple

from voxage.base.atomic import replacing
from voxage.base.dry_run import DRY_RUN, StaleError
from voxage.base.fingerprint import file_digest, fingerprint
from voxage.base.locate import locate
from voxage.recipe.layout import Stage
from voxage.recipe.workdir import WorkDir


class _Record(NamedTuple):
    script: str
    steps: list[list[str]]


class Journal:
    def __init__(self, stage: Stage, work: WorkDir) -> None:
        self.stage, self.work = stage, work
        self.path = work.log(stage).with_suffix(".journal")
        # Paths are kept relative to these, so that any of them can be moved.
        self._places = {
            "{steps}": locate("steps"),
            "{local}": locate("local"),
            "{work}": work.folder,
            "{recipe}": stage.script.parent,
        }

    @contextmanager
    def recording(self) -> Iterator[Path]:
        """Yield the file in which steps note their command lines. It is kept if the stage ends."""
        digest = file_digest(self.stage.script)
        with replacing(self.path) as partial:
            partial.touch()
            yield partial
            lines = partial.read_text().splitlines()
            steps = [list(map(self._relative, json.loads(line))) for line in lines]
            content = {"script": digest, "steps": steps, "checksum": fingerprint(digest, steps)}
            partial.write_text(json.dumps(content, indent=1) + "\n")

    def withdraw(self) -> None:
        if self.path.parent.is_dir():
            self.path.write_text("{}\n")

    @property
    def is_opaque(self) -> bool:
        """Whether the script ran none of voxage's steps, so that nothing says what it read."""
        record = self._read()
        return record is not None and not record.steps

    def check(self) -> None:
        """Raise StaleError unless running the script again would change nothing."""
        record, script = self._read(), self.stage.script
        if not record:
            raise StaleError(f"{script.name} has not run to its end on what it now follows")
        if record.script != file_digest(script):
            raise StaleError(f"{script.name} has been edited since it ran")
        for step in record.steps:
            folder, *command = map(self._absolute, step)
            _run_dry(Path(folder), command)

    def _read(self) -> _Record | None:
        """A damaged journal counts as a withdrawn one."""
        try:
            content = json.loads(self.path.read_bytes())
            record = _Record(content["script"], content["steps"])
            return record if content["checksum"] == fingerprint(*record) else None
        except (OSError, KeyError, TypeError, ValueError):
            return None

    def _relative(self, word: str) -> str:
        for name, place in self._places.items():
            if Path(word).is_relative_to(place):
                return name + word.removeprefix(str(place))
        return word

    def _absolute(self, word: str) -> str:
        name, slash, rest = word.partition("/")
        return f"{self._places.get(name, name)}{slash}{rest}"


def _run_dry(folder: Path, command: Sequence[str]) -> None:
    """In this process, since starting Python for each step would take longer than the checks."""
    script = folder / command[0]
    if not (folder.is_dir() and script.is_file()):
        raise StaleError(f"{script} is gone")
    earlier, token = (sys.argv, sys.path), DRY_RUN.set(True)
    sys.argv, sys.path = list(command), [str(script.parent), *sys.path]
    try:
        with chdir(folder), redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            runpy.run_path(str(script), run_name="__main__")
    except SystemExit:
        raise StaleError(f"{script.name} no longer takes the options that it ran with") from None
    finally:
        sys.argv, sys.path = earlier
        DRY_RUN.reset(token)
