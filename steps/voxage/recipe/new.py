"""Copy a recipe template to a folder of the user's own."""

import shutil
from pathlib import Path

from voxage.base.errors import VoxageError, suggestion
from voxage.base.locate import locate
from voxage.recipe.path_sh import installation_path_sh

PATH_SH_HEADING = """\
# shellcheck shell=sh
# Source this file to put voxage and its steps on PATH. Add what your site needs, such as modules.
"""


def templates() -> dict[str, Path]:
    return {script.parent.name: script.parent for script in sorted(locate("egs").glob("*/run.sh"))}


def new_recipe(folder: Path, template: str) -> None:
    """Write the template's scripts and settings, and a path.sh that leads to this installation."""
    known = templates()
    if template not in known:
        raise VoxageError(f"There is no recipe '{template}'. {suggestion(template, known)}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise VoxageError(f"{folder} already exists and is not an empty folder. Name a new one.")

    source = known[template]
    # Named patterns, because a checkout's recipe also holds someone's data/ and exp/.
    for file in [*source.glob("*.sh"), *source.glob("conf/*.yaml"), *source.glob("local/*.py")]:
        copy = folder / file.relative_to(source)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)  # without its mode: the installation may be read-only
        if file.suffix == ".sh" and file.name != "path.sh":
            mode = copy.stat().st_mode
            copy.chmod(mode | (mode & 0o444) >> 2)
    (folder / "path.sh").write_text(PATH_SH_HEADING + installation_path_sh(), encoding="utf-8")
