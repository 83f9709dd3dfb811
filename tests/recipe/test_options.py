import shlex
from pathlib import Path

import pytest

from support.toy_recipe import write_toy_recipe
from voxage.base.cores import usable_cores
from voxage.base.errors import VoxageError
from voxage.recipe.options import parse_options


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_toy_recipe(tmp_path / "recipe")


def parse(line, script="run.sh"):
    return parse_options(Path("recipe", script), shlex.split(line))


def test_defaults(recipe):
    options = parse("")
    assert (options.work_dir, options.nj, options.cmd) == (recipe, usable_cores(), "local")


@pytest.mark.parametrize(
    ("line", "numbers"),
    [
        ("", [1, 2, 3]),
        ("--stage 0", [1, 2, 3]),
        ("--stage=2", [2, 3]),
        ("--stage 2 --stop-stage 2", [2]),
        ("--stop-stage 100", [1, 2, 3]),
    ],
)
def test_stages(recipe, line, numbers):
    assert [stage.number for stage in parse(line).stages] == numbers


def test_a_stage_script_runs_only_itself(recipe):
    assert [stage.number for stage in parse("--nj 3", "02_toy.sh").stages] == [2]
    with pytest.raises(VoxageError, match="Unknown option '--stage'"):
        parse("--stage 1", "02_toy.sh")


def test_paths_start_from_where_the_user_stands(recipe, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("my corpus").mkdir()
    Path("queue.pl").touch(mode=0o755)
    options = parse("--work-dir=~/w --corpus-dir 'my corpus' --cmd './queue.pl --mem 4G'")
    assert (options.work_dir, options.corpora[0][1]) == (tmp_path / "w", tmp_path / "my corpus")
    assert shlex.split(options.cmd) == [str(tmp_path / "queue.pl"), "--mem", "4G"]


def test_a_config_falls_back_to_the_recipe_s_folder(recipe, tmp_path):
    (recipe / "conf/x.yaml").touch()
    assert parse("--config conf/x.yaml").config == [recipe / "conf/x.yaml"]
    Path("conf").mkdir()
    Path("conf/x.yaml").touch()
    assert parse("--config conf/x.yaml").config == [tmp_path / "conf/x.yaml"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--stop_stage 2", "Did you mean '--stop-stage'?"),
        ("--work=x", "Did you mean '--work-dir'?"),
        ("--stage 9", "The stages are 1 to 3"),
        ("--stage 3 --stop-stage 2", "No stage lies"),
        ("--corpus-dir nowhere", "--corpus-dir: there is no"),
        ("--config conf/defualt.yaml", "Did you mean 'conf/default.yaml'?"),
        ("--cmd slrum", "cannot find a program"),
    ],
)
def test_mistakes_are_named(recipe, line, cause):
    with pytest.raises(VoxageError) as caught:
        parse(line)
    assert cause in str(caught.value)


@pytest.mark.parametrize("line", ["--nj 0", "--nj two", "--stage x", "--work-dir ''"])
def test_bad_values_are_refused(recipe, line, capsys):
    with pytest.raises(SystemExit, match="2"):
        parse(line)
    assert f"argument {line.split()[0]}" in capsys.readouterr().err


def test_help_lists_stages_and_corpora(recipe, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse("--help")
    shown = capsys.readouterr().out
    assert "3  toy number 3." in shown and "mine" in shown and "--ubm-corpus-dir" in shown
