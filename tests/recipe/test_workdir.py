"""What a work directory remembers, refuses and keeps."""

import shlex
import subprocess
from pathlib import Path

import pytest

from support.toy_recipe import origin_of, write_toy_recipe
from voxage.base.cores import usable_cores
from voxage.base.errors import VoxageError
from voxage.config import load_config
from voxage.recipe.options import parse_options
from voxage.recipe.runner import run_recipe

WORK = Path("my work")


@pytest.fixture(autouse=True)
def recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("a", "b"):
        Path(name).mkdir()
    return write_toy_recipe(tmp_path / "my recipe")


def run(line="", recipe="my recipe"):
    arguments = ["--work-dir", str(WORK), *shlex.split(line)]
    run_recipe(parse_options(Path(recipe, "run.sh"), arguments))
    return load_config([WORK / "exp/config.yaml"], [])


def refusal(line=""):
    with pytest.raises(VoxageError) as caught:
        run(line)
    return "\n".join([str(caught.value), *getattr(caught.value, "__notes__", [])])


def seen_by(stage):
    lines = (WORK / f"exp/{stage}.seen").read_text().splitlines()
    return dict(zip(("config", "nj", "cmd", "ubm_data"), lines, strict=False))


def test_the_demo_is_the_default_and_every_stage_is_logged(capfd):
    run()
    shown = capfd.readouterr()
    assert origin_of(WORK / "data/train") == ("prepare_demo", None)
    assert shown.out == "result of 2\nresult of 3\n" and "synthetic" in shown.err
    log = (WORK / "exp/log/02_toy.log").read_text()
    assert "result of 2" in log and "message of 2" in log and "of 3" not in log


def test_a_bare_run_continues_the_experiment_but_not_its_launch_options(tmp_path, capfd):
    Path("x.yaml").write_text("folds: 3")
    run("--corpus mine --corpus-dir a --config x.yaml --set seed=7 --nj 77 --cmd 'env X=1'")
    assert (seen_by(3)["nj"], seen_by(3)["cmd"]) == ("77", "env X=1")
    capfd.readouterr()
    config = run()
    assert (config.ubm.components, config.folds, config.seed) == (4, 3, 7)
    assert origin_of(WORK / "data/train") == ("prepare_mine", str(tmp_path / "a"))
    assert (seen_by(3)["nj"], seen_by(3)["cmd"]) == (str(usable_cores()), "local")
    said = capfd.readouterr().err
    assert all(part in said for part in ("Continuing", "mine in", "x.yaml", "--set seed=7"))


def test_the_written_config_means_what_was_asked():
    overrides = ["regressor=false", "select_by=eer", "variants.v.ubm.components=null"]
    config = run(" ".join(f"--set {override}" for override in overrides))
    assert config == load_config([Path("my recipe/conf/default.yaml")], overrides)
    assert config.regressor is None


def test_a_set_lasts_until_its_own_key_changes_in_the_yaml(recipe, capfd):
    run("--set seed=7 --set ubm.components=8 --set folds=3")
    (recipe / "conf/default.yaml").write_text("seed: 1\nubm: {components: 16}\nfolds: 4")
    config = run("--stage 3")
    assert (config.seed, config.ubm.components, config.folds) == (7, 16, 4)
    assert "dropped --set ubm.components=8" in capfd.readouterr().err
    (recipe / "conf/default.yaml").write_text("seed: 1\nubm: {components: 4}")
    assert run("--stage 3").ubm.components == 4


def test_a_set_can_be_replaced_or_forgotten():
    run("--set seed=7 --set ubm.components=8")
    assert run("--stage 3 --set seed=9").seed == 9
    config = run("--stage 3 --unset ubm")
    assert (config.seed, config.ubm.components) == (9, 4)
    assert "Did you mean 'seed'?" in refusal("--unset sead")


def test_a_moved_recipe_finds_its_own_config(recipe):
    (recipe / "conf/x.yaml").write_text("folds: 3")
    run("--config conf/x.yaml")
    recipe.rename("moved")
    assert run("--stage 3", recipe="moved").folds == 3


def test_a_vanished_config_or_corpus_is_named():
    Path("x.yaml").write_text("folds: 3")
    run("--config x.yaml --corpus mine --corpus-dir a")
    Path("x.yaml").unlink()
    assert "x.yaml, are gone" in refusal()
    Path("a").rmdir()
    assert run("--stage 2 --config conf/default.yaml").folds == 5
    assert "is gone. Say where" in refusal()


def test_only_the_demo_gives_way_to_another_corpus():
    run()
    run("--corpus mine --corpus-dir a")
    assert "--work-dir" in refusal("--corpus other")
    assert "--work-dir" in refusal("--corpus demo")


@pytest.mark.parametrize("option", ["--corpus-dir", "--ubm-corpus-dir"])
def test_a_corpus_dir_never_falls_back_to_the_demo(option):
    assert f"{option} needs" in refusal(f"{option} a")
    assert not WORK.exists()
    run()
    assert f"{option} needs" in refusal(f"{option} a")


@pytest.mark.parametrize("change", ["--corpus-dir b", "--ubm-corpus other --ubm-corpus-dir b"])
def test_other_corpus_paths_need_stage_1_again(change):
    run("--corpus mine --corpus-dir a")
    assert "Rerun from" in refusal(f"--stage 2 {change}")
    run(change)
    assert run(f"--stage 2 {change}") == run("--stage 2")


def test_a_ubm_corpus_comes_and_goes(tmp_path):
    run("--corpus mine --ubm-corpus other --ubm-corpus-dir b")
    run()
    assert origin_of(WORK / "data/ubm") == ("prepare_other", str(tmp_path / "b"))
    assert seen_by(3)["ubm_data"] == "data/ubm"
    run("--ubm-corpus none")
    assert seen_by(3)["ubm_data"] == "data/train"


@pytest.mark.parametrize(
    "mistake",
    [
        "--set sead=2",
        "--set variants.v.sead=2",
        "--corpus-dir nowhere",
        "--corpus-dir b --set seed=2",
        "--ubm-corpus otter",
        "--stage 3 --set seed=2",
    ],
)
def test_a_mistake_is_not_remembered(mistake):
    run("--corpus mine --corpus-dir a --set folds=3")
    before = [(WORK / "exp" / name).read_text() for name in ("run.json", "config.yaml")]
    Path("b/fault").write_text("early")
    (WORK / "fail3").touch()
    refusal(mistake)
    assert [(WORK / "exp" / name).read_text() for name in ("run.json", "config.yaml")] == before


def test_a_first_run_on_the_wrong_corpus_does_not_claim_the_directory():
    Path("a/fault").write_text("early")
    assert "not remembered" in refusal("--corpus other --corpus-dir a")
    run("--corpus mine")
    assert origin_of(WORK / "data/train") == ("prepare_mine", None)


def test_half_prepared_data_is_not_used(tmp_path):
    run("--corpus mine --corpus-dir a")
    Path("b/fault").write_text("late")
    refusal("--corpus-dir b")
    assert "Stage 1 did not finish" in refusal("--stage 2")
    run()
    assert origin_of(WORK / "data/train")[1] == str(tmp_path / "a")


def test_a_failed_stage_stops_the_run_and_can_be_resumed():
    WORK.mkdir()
    (WORK / "fail2").touch()
    message = refusal("--set seed=7")
    assert "02_toy.log" in message and "--stage 2" in message and "--unset" in message
    assert not (WORK / "exp/3.seen").exists()
    (WORK / "fail2").unlink()
    assert run("--stage 2").seed == 7


def test_hand_made_data_is_used_and_never_overwritten():
    (WORK / "data/train").mkdir(parents=True)
    (WORK / "data/train/wav.scp").write_text("by hand")
    assert "--stage 2" in refusal()
    run("--stage 2")
    assert "--stage 2" in refusal()
    assert (WORK / "data/train/wav.scp").read_text() == "by hand"


def test_only_our_own_leftovers_are_removed():
    run()
    ours = [WORK / "exp/.model.h5.0123abcd.partial", WORK / "exp/log/.x.k3_9q1zw.partial/1.tasks"]
    theirs = [WORK / "exp/notes.partial", WORK / "data/.mine.partial", WORK / "exp/model.h5"]
    for path in ours + theirs:
        path.parent.mkdir(exist_ok=True)
        path.touch()
    run("--stage 3")
    assert [path for path in ours + theirs if path.exists()] == theirs


@pytest.mark.parametrize("shell", ["bash", "sh"])
def test_jobs_find_the_steps_through_the_work_directory_s_path_sh(shell):
    run("--stop-stage 1")
    line = ". ./path.sh && run_job.py --help"
    subprocess.run([shell, "-c", line], cwd=WORK, env={"PATH": "/usr/bin:/bin"}, check=True)


def test_a_user_s_own_path_sh_is_kept():
    WORK.mkdir()
    (WORK / "path.sh").write_text("module load x")
    run("--stop-stage 1")
    assert (WORK / "path.sh").read_text() == "module load x"


def test_a_damaged_memory_is_named():
    run("--stop-stage 1")
    (WORK / "exp/run.json").write_text("{")
    assert "run.json is damaged" in refusal()
