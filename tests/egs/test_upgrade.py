"""What release 0.1 made, made again from its commit, goes on working."""

import os
import re
import shutil
import subprocess

import pytest

import voxage
from support.recipes import CHILDREN, ROOT, SMALL, command, overrides, predictions, run_recipe
from support.recipes import stamps as stamps_of

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("upgrade")]

FORMAT_1 = "23364cb"


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """A recipe from that release's `voxage new`, with a finished run in it."""
    folder = tmp_path_factory.mktemp("released")
    archive = subprocess.run(["git", "-C", ROOT, "archive", FORMAT_1], capture_output=True)
    if archive.returncode:
        pytest.skip("the release's commit is not in this checkout")
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    env = {"PYTHONPATH": os.pathsep.join([str(folder / "steps"), str(folder / "plugins")])}
    recipe = folder / "my recipe"
    command("voxage", "new", recipe, env=env)
    command(recipe / "run.sh", *overrides(SMALL), env=env)
    return recipe


def test_its_model_gives_the_same_ages_and_intervals(released):
    expected = predictions(released)
    found = voxage.load(released / "exp/model.h5").predict(released / "data/test", by="speaker")
    assert {each.id for each in found} == set(expected)
    for each in found:
        stored = [float(expected[each.id][key]) for key in ("predicted_age", "age_low", "age_high")]
        assert [each.age, each.age_low, each.age_high] == pytest.approx(stored, abs=0.002)


def test_every_kind_of_its_files_opens(released):
    kinds = {path.relative_to(released).parts[1]: path for path in stamps_of(released / "exp")}
    for path in kinds.values():
        assert "format_version: 1\n" in command("voxage", "inspect", path).stdout


def test_its_work_directory_carries_on_and_loses_nothing(released, tmp_path):
    work = shutil.copytree(released, tmp_path / "work", ignore=shutil.ignore_patterns("*.sh"))
    reusable = stamps_of(work / "exp/features") | stamps_of(work / "exp/ubm")
    (work / "exp/RESULTS.md").write_text("my notes")
    run_recipe(CHILDREN, work, "--stage", 5)
    assert reusable.items() <= stamps_of(work / "exp").items()
    assert set(predictions(work)) == set(predictions(released))
    assert (work / "exp/from_0.1/RESULTS.md").read_text() == "my notes"
    kept = (work / "exp/from_0.1/model.h5").read_bytes()
    assert kept == (released / "exp/model.h5").read_bytes()
    run_recipe(CHILDREN, work, "--stop-stage", 2)


def test_its_recipe_runs_after_the_changelog_s_edit(released, tmp_path):
    recipe = shutil.copytree(released, tmp_path / "recipe", ignore=shutil.ignore_patterns("exp"))
    shutil.rmtree(recipe / "data")
    # An upgrade in place leaves the path to the installation as it was.
    (recipe / "path.sh").write_text(f". '{ROOT}/path.sh'\n")
    (line,) = re.findall(r"^ *(score\.py .*)$", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)
    script = recipe / "06_evaluate.sh"
    script.write_text(re.sub(r"score\.py .*\\\n.*", line, script.read_text()))
    command(recipe / "run.sh", *overrides(SMALL))
    assert set(predictions(recipe)) == set(predictions(released))
