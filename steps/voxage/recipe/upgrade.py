"""Taking over a work directory from voxage 0.1, which did not note what it wrote."""

import shutil
from itertools import count

from voxage.base.console import say
from voxage.base.ownership import LEDGER, adopt
from voxage.recipe.path_sh import WORK_DIR_HEADING
from voxage.recipe.workdir import WorkDir

OUTPUTS = {
    "settings": ["config.yaml"],
    "model": ["model.h5"],
    "results": ["results.tsv", "RESULTS.md", "report.html", "predictions/**/*"],
}


def adopt_earlier_outputs(work: WorkDir) -> None:
    """Any of them may have been edited, so a copy of each is kept."""
    if not work.record.exists() or (work.exp / LEDGER).exists():
        return
    names = (work.exp / f"from_0.1{'_again' * n}" for n in count())
    kept = next(folder for folder in names if not folder.exists())
    found = {
        path: kind
        for kind, patterns in OUTPUTS.items()
        for pattern in patterns
        for path in work.exp.glob(pattern)
        if path.is_file()
    }
    path_sh = work.folder / "path.sh"
    if path_sh.is_file() and path_sh.read_bytes().startswith(WORK_DIR_HEADING.encode()):
        found[path_sh] = "settings"
    for path in found:
        copy = kept / path.relative_to(work.folder if path == path_sh else work.exp)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(path, copy)
    for path, kind in found.items():
        adopt(path, kind)
    say(f"This work directory is from voxage 0.1. Its model and results are kept in {kept}.")
