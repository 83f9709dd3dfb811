"""A recipe with the real run.sh and stage 1, but toy preparers and toy later stages."""

import json

from voxage.recipe.new import new_recipe

# A corpus folder's file `fault` makes it fail "early" or "late", or "hang".
PREPARER = """\
import argparse, json, os, pathlib, shutil, sys, time
parser = argparse.ArgumentParser()
parser.add_argument("--config")
parser.add_argument("--corpus-dir")
parser.add_argument("--ubm", action="store_true")
parser.add_argument("data", type=pathlib.Path)
args = parser.parse_args()
fault = pathlib.Path(args.corpus_dir or ".", "fault")
fault = fault.read_text() if fault.exists() else None
if fault == "early":
    sys.exit("error: this is not a corpus")
shutil.rmtree(args.data / "ubm", ignore_errors=True)
folder = args.data / ("ubm" if args.ubm else "train")
folder.mkdir(parents=True, exist_ok=True)
(folder / "origin").write_text(json.dumps([pathlib.Path(__file__).stem, args.corpus_dir]))
(folder / "wav.scp").touch()
if fault == "hang":
    pathlib.Path("preparer.pid").write_text(str(os.getpid()))
    time.sleep(600)
sys.exit(fault == "late")
"""

STAGE = """\
#!/usr/bin/env bash
# Stage {number}: toy number {number}.
set -euo pipefail
. "$(dirname "$0")/path.sh"
. enter_stage.sh
echo "result of {number}"
echo "message of {number}" >&2
[[ ! -e fail{number} ]]
printf '%s\\n' "$config" "$nj" "$cmd" "$ubm_data" "$VOXAGE_TERMINAL" > exp/{number}.seen
"""


def write_toy_recipe(folder):
    new_recipe(folder, "children_age")
    for script in folder.glob("0[2-9]_*.sh"):
        script.unlink()
    stage_1 = folder / "01_prepare_data.sh"
    stage_1.write_text(stage_1.read_text().replace("check_sets.py", ": toy data would fail"))
    for number in (2, 3):
        script = folder / f"0{number}_toy.sh"
        script.write_text(STAGE.format(number=number))
        script.chmod(0o755)
    for name in ("conf", "local"):
        (folder / name).mkdir(exist_ok=True)
    (folder / "conf" / "default.yaml").write_text("seed: 1\nubm: {components: 4}\n")
    for corpus in ("demo", "mine", "other"):
        (folder / "local" / f"prepare_{corpus}.py").write_text(PREPARER)
    return folder


def origin_of(data_dir):
    """The preparer and the corpus folder that made a toy data directory."""
    return tuple(json.loads((data_dir / "origin").read_text()))
