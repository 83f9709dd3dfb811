"""Running the real recipes and commands as users do, on a corpus small enough for a test."""

import os
import subprocess
from pathlib import Path

from voxage.base.tsv import read_tsv

ROOT = Path(__file__).resolve().parents[2]
CHILDREN, FISHER = ROOT / "egs/children_age", ROOT / "egs/fisher_age"
SMALL = {
    "data.demo.speakers": 24,
    "data.demo.utterances": 3,
    "ubm.components": 8,
    "crops.count": 50,
    "folds": 3,
}


def overrides(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


def command(*words, ok=True, env=None, cwd=None):
    """Run a command, and check that it succeeds or else fails without a traceback."""
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, env=os.environ | (env or {}), cwd=cwd
    )
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    assert "Traceback" not in done.stdout + done.stderr, done.stdout + done.stderr
    return done


def run_recipe(recipe, work, *words, settings=None, ok=True, env=None):
    """Return all that run.sh printed."""
    arguments = [recipe / "run.sh", "--work-dir", work, *words, *overrides(settings or {})]
    done = command(*arguments, ok=ok, env=env)
    return done.stdout + done.stderr


def predictions(work, name="baseline"):
    return {row["id"]: row for row in read_tsv(work / f"exp/predictions/{name}.tsv")}


def result(work, system, metric, condition="whole", subset="all"):
    wanted = {"system": system, "metric": metric, "condition": condition, "subset": subset}
    (row,) = [row for row in read_tsv(work / "exp/results.tsv") if wanted.items() <= row.items()]
    return float(row["value"])


def stamps(folder):
    """When each HDF5 file below a folder was written."""
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.h5")}
