"""A recipe from `voxage new`, edited as users edit it. Each test works on a copy of one run."""

import random
import re
import shutil

import pytest

import voxage
from support.recipes import ROOT, command, overrides, predictions, stamps
from voxage.base.errors import VoxageError
from voxage.config import BASE_VARIANT, Config
from voxage.features.store import read_index
from voxage.stages.index import Variant
from voxage.stages.vectors import stored_vectors

pytestmark = pytest.mark.xdist_group("edited")

TINY = {
    "data.demo": "{speakers: 18, utterances: 1}",
    "augmentation.enabled": "false",
    "ubm.components": 8,
    "crops.seconds": "[]",
    "classifier": "false",
    "folds": 2,
}


def run(recipe, *words, ok=True):
    """Leave out the report, which is slow and is tested elsewhere."""
    done = command(recipe / "run.sh", "--stop-stage", 6, *words, ok=ok)
    return done.stdout + done.stderr


def edit(script, old, new):
    assert old in script.read_text()
    script.write_text(script.read_text().replace(old, new))


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    recipe = tmp_path_factory.mktemp("edited") / "my recipe"
    command("voxage", "new", recipe)
    run(recipe, *overrides(TINY))
    return recipe


@pytest.fixture
def recipe(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "copy")


def test_an_option_for_the_ubm_reaches_the_model(recipe):
    edit(recipe / "03_train_ubm.sh", "train_ubm.py", "train_ubm.py --set ubm.components=4")
    assert "edited since it ran. Rerun from --stage 3" in run(recipe, "--stage", 5, ok=False)
    run(recipe, "--stage", 3)
    assert voxage.load(recipe / "exp/model.h5").model.extractors[0].ubm.components == 4
    assert "exp/systems: up to date" in run(recipe, "--stage", 5)


def test_an_option_for_the_regressor_reaches_the_model(recipe):
    before = predictions(recipe)
    option = "train_systems.py --set regressor.kernel=rbf"
    edit(recipe / "05_train_systems.sh", "train_systems.py", option)
    run(recipe, "--stage", 5, "--stop-stage", 5)
    run(recipe, "--stage", 6)
    assert "kernel: rbf" in command("voxage", "inspect", recipe / "exp/model.h5").stdout
    assert predictions(recipe) != before


def test_a_folder_can_be_renamed(recipe):
    before = predictions(recipe)
    shutil.rmtree(recipe / "exp/ubm")
    for script in recipe.glob("0*.sh"):
        script.write_text(script.read_text().replace("exp/ubm", "exp/background"))
    run(recipe, "--stage", 3, "--stop-stage", 4)
    run(recipe, "--stage", 5)
    assert list(recipe.glob("exp/background/*.h5")) and not (recipe / "exp/ubm").exists()
    assert predictions(recipe) == before


def test_the_documented_step_of_one_s_own_takes_effect(recipe):
    page = (ROOT / "docs/recipes.md").read_text()
    (script,) = re.findall(r"```bash\n(#!.*?)```", page, re.DOTALL)
    (recipe / "03_select_ubm_data.sh").write_text(script)
    edit(recipe / "03_train_ubm.sh", '"$ubm_data"', "data/ubm_young")
    before = predictions(recipe)
    assert "has not run. Rerun from --stage 3" in run(recipe, "--stage", 4, ok=False)
    run(recipe, "--stage", 3)
    assert predictions(recipe) != before
    run(recipe, "--stage", 6)


def test_a_script_without_steps_is_stale_once_an_earlier_stage_runs(recipe):
    (recipe / "05_with_a_copy.sh").write_text("cp exp/model.h5 shipped.h5\n")
    run(recipe, "--stage", 5, "--stop-stage", 5)
    assert (recipe / "shipped.h5").read_bytes() == (recipe / "exp/model.h5").read_bytes()
    run(recipe, "--stage", 6)
    command(recipe / "05_train_systems.sh", "--set", "regressor.C=2")
    assert "05_with_a_copy.sh" in run(recipe, "--stage", 6, ok=False)


def test_an_embedder_that_needs_no_ubm_gets_none(recipe):
    shutil.rmtree(recipe / "exp/ubm")
    run(recipe, "--stage", 3, "--set", "embedders={supervector: null, prosody: {}}")
    assert not list(recipe.glob("exp/ubm/*.h5"))
    model = voxage.load(recipe / "exp/model.h5")
    assert model.model.extractors[0].ubm is None
    assert all(each.age for each in model.predict(recipe / "data/test"))


def test_configs_are_laid_over_each_other_and_remembered(recipe):
    (recipe / "a.yaml").write_text("regressor: {C: 2, epsilon: 0.2}")
    (recipe / "b.yaml").write_text("regressor: {epsilon: 0.1}")
    run(recipe, "--stage", 5, "--stop-stage", 5, "--config", "a.yaml", "--config", "b.yaml")
    run(recipe, "--stage", 6)
    described = command("voxage", "inspect", recipe / "exp/model.h5").stdout
    assert "C: 2\n" in described and "epsilon: 0.1\n" in described


def test_damaged_files_are_named_and_made_again(recipe):
    before, model = predictions(recipe), (recipe / "exp/model.h5").read_bytes()
    for pattern, stage in [("model.h5", 5), ("vectors/test/*/0001.h5", 4), ("features/*/*.h5", 2)]:
        path = next((recipe / "exp").glob(pattern))
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 1
        path.write_bytes(content)
        message = run(recipe, "--stage", 6, ok=False)
        assert f"{path.name} is damaged" in message and f"--stage {stage}" in message
    run(recipe, "--stage", 2)
    assert (recipe / "exp/model.h5").read_bytes() == model
    assert predictions(recipe) == before
    assert len(list(recipe.rglob("*.damaged"))) == 3


def test_damaged_records_are_named_and_made_again(recipe):
    before = predictions(recipe)
    score = ["score.py", "exp/systems", "data/test", "exp/vectors/test", "exp/again"]
    for name, old, new in [
        ("systems/manifest.json", '"whole_years": false', '"whole_years": true'),
        ("vectors/test/index.json", '"components": 8', '"components": 9'),
    ]:
        edit(recipe / "exp" / name, old, new)
        assert name in command(*score, cwd=recipe, ok=False).stderr
    edit(recipe / "exp/predictions/manifest.json", '"synthetic": true', '"synthetic": false')
    edit(recipe / "exp/log/04_extract_supervectors.journal", '"script"', '"scripu"')
    assert "Rerun from --stage 4" in run(recipe, "--stage", 6, ok=False)
    run(recipe, "--stage", 4)
    assert predictions(recipe) == before
    assert len(list(recipe.rglob("*.damaged"))) == 3


def corrupted(content, rng):
    start = rng.choice([rng.randrange(len(content)), rng.randrange(4096)])
    length = rng.choice([1, 8, 512, 4096])
    new = rng.choice([bytes([content[start] ^ 1 << rng.randrange(8)]), bytes(length), b""])
    return content[:start] + new + (content[start + len(new) :] if new else b"")


def test_every_corruption_is_refused_by_name(recipe):
    exp, variants = recipe / "exp", {BASE_VARIANT: Variant(Config())}
    readers = {
        "model.h5": voxage.load,
        "features/*/*.h5": lambda path: read_index(path.parent),
        "vectors/test/*/*.h5": lambda path: stored_vectors(
            variants, recipe / "data/test", path.parents[1]
        ),
    }
    rng = random.Random(0)
    for pattern, read in readers.items():
        for _ in range(100):
            path = rng.choice(sorted(exp.glob(pattern)))
            whole = path.rename(recipe / "whole").read_bytes()
            while (damaged := corrupted(whole, rng)) == whole:
                pass
            path.write_bytes(damaged)
            with pytest.raises(VoxageError, match=path.name):
                read(path)
            (recipe / "whole").replace(path)
        read(path)


@pytest.mark.parametrize("name", ["config.yaml", "model.h5"])
def test_a_user_s_own_file_in_exp_is_kept(recipe, name):
    own = ROOT / "tests/prediction/format_1/model.h5"
    shutil.copyfile(own, recipe / "exp" / name)
    assert name in run(recipe, "--stage", 5, "--set", "regressor.C=2", ok=False)
    assert (recipe / "exp" / name).read_bytes() == own.read_bytes()


def test_a_first_run_keeps_a_user_s_own_config(tmp_path):
    (tmp_path / "exp").mkdir()
    (tmp_path / "exp/config.yaml").write_text("mine")
    message = run(ROOT / "egs/children_age", "--work-dir", tmp_path, ok=False)
    assert "exp/config.yaml" in message and "Move or delete" in message
    assert (tmp_path / "exp/config.yaml").read_text() == "mine"


def test_a_step_keeps_a_user_s_own_index(recipe):
    (recipe / "mine").mkdir()
    (recipe / "mine/index.json").write_text('{"default": 1}')
    message = command("train_ubm.py", "data/train", "exp/features", "mine", cwd=recipe, ok=False)
    assert "mine/index.json" in message.stderr
    assert (recipe / "mine/index.json").read_text() == '{"default": 1}'


def test_an_export_replaces_only_an_earlier_export(recipe):
    before, scp = stamps(recipe / "exp"), (recipe / "data/train/wav.scp").read_text()
    vectors = ["export_vectors.py", "data/train", "exp/embedders", "exp/vectors/train"]
    features = ["export_features.py", "data/train", "exp/features"]
    assert "model.h5" in command(*vectors, "exp/model.h5", cwd=recipe, ok=False).stderr
    assert "wav.scp" in command(*features, "data/train/wav.ark", cwd=recipe, ok=False).stderr
    assert stamps(recipe / "exp") == before and (recipe / "data/train/wav.scp").read_text() == scp
    for words in (vectors, features):
        command(*words, "out.ark", cwd=recipe)
