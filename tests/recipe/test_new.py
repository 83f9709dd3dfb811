import subprocess

import pytest

from voxage.base.errors import VoxageError
from voxage.base.locate import locate
from voxage.recipe.new import new_recipe


@pytest.mark.parametrize("template", ["children_age", "fisher_age"])
def test_a_new_recipe_runs_without_activating_anything(tmp_path, template):
    new_recipe(tmp_path / "my study", template)
    shown = subprocess.check_output(
        ["my study/run.sh", "--help"], cwd=tmp_path, env={"PATH": "/usr/bin:/bin"}, text=True
    )
    assert all(f"\n  {stage}  " in shown for stage in range(1, 8))
    copied = (tmp_path / "my study/conf/default.yaml").read_text()
    assert copied == (locate("egs") / template / "conf/default.yaml").read_text()


def test_a_template_s_results_are_not_copied(tmp_path, monkeypatch):
    for name in ("run.sh", "conf/a.yaml", "exp/config.yaml", "data/train/wav.scp"):
        (tmp_path / "egs/used" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "egs/used" / name).touch()
    monkeypatch.setattr("voxage.recipe.new.locate", lambda folder: tmp_path / folder)
    new_recipe(tmp_path / "new", "used")
    assert {path.name for path in (tmp_path / "new").iterdir()} == {"run.sh", "path.sh", "conf"}


def test_a_used_folder_and_an_unknown_template_are_refused(tmp_path):
    (tmp_path / "run.sh").write_text("mine")
    with pytest.raises(VoxageError, match="not an empty folder"):
        new_recipe(tmp_path, "children_age")
    with pytest.raises(VoxageError, match="Did you mean 'fisher_age'"):
        new_recipe(tmp_path / "new", "fisher")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
