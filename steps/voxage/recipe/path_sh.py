"""Write the path.sh of a work directory, or of a recipe outside the checkout."""

import shlex
import sys
from pathlib import Path

from voxage.base.locate import locate
from voxage.base.ownership import is_own, write_own

WORK_DIR_HEADING = "# run.sh writes this file for jobs to source."


def installation_path_sh() -> str:
    """Shell lines that put this installation's Python, voxage and steps first on PATH."""
    folders = shlex.quote(f"{Path(sys.executable).parent}:{locate('steps')}:")
    return f'case $PATH in\n  {folders}*) ;;\n  *) export PATH={folders}"$PATH" ;;\nesac\n'


def write_work_dir_path_sh(work_dir: Path, recipe_folder: Path) -> None:
    """Give a work directory the path.sh that Kaldi's launchers source, unless it has its own."""
    path = work_dir / "path.sh"
    if path.exists() and not is_own(path, "settings"):
        return
    recipe_path_sh = shlex.quote(str(recipe_folder / "path.sh"))
    write_own(
        path,
        f"{WORK_DIR_HEADING} Once you edit it, it is left alone.\n{installation_path_sh()}"
        f'if [ -n "${{BASH_VERSION-}}" ]; then . {recipe_path_sh}; fi\n',
        "settings",
    )
