"""Write the path.sh of a work directory, or of a recipe outside the checkout."""

import shlex
import sys
from pathlib import Path

from voxage.base.atomic import write_text
from voxage.base.locate import locate

WORK_DIR_HEADING = (
    "# run.sh writes this file for jobs to source. To keep your edits, cut this line."
)


def installation_path_sh() -> str:
    """Shell lines that put this installation's Python, voxage and steps first on PATH."""
    folders = shlex.quote(f"{Path(sys.executable).parent}:{locate('steps')}:")
    return f'case $PATH in\n  {folders}*) ;;\n  *) export PATH={folders}"$PATH" ;;\nesac\n'


def write_work_dir_path_sh(work_dir: Path, recipe_folder: Path) -> None:
    """Give a work directory the path.sh that Kaldi's launchers source, unless it has its own."""
    path = work_dir / "path.sh"
    if path.exists() and not path.read_bytes().startswith(WORK_DIR_HEADING.encode()):
        return
    recipe_path_sh = shlex.quote(str(recipe_folder / "path.sh"))
    write_text(
        path,
        f"{WORK_DIR_HEADING}\n{installation_path_sh()}"
        f'if [ -n "${{BASH_VERSION-}}" ]; then . {recipe_path_sh}; fi\n',
    )
