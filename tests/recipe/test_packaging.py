"""Install voxage away from the checkout, and run a new recipe there."""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

from support.recipes import SMALL, overrides

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("packaging")]

ROOT = Path(__file__).resolve().parents[2]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet"]
PLANTED = (
    "egs/children_age/exp/model.h5",
    "egs/children_age/exp/config.yaml",
    "egs/children_age/data/train/utt2age",
    "egs/children_age/other_work_dir/path.sh",
    "egs/children_age/ages.xlsx",
)


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository of the checkout's files, where someone's results lie about too."""
    folder = tmp_path_factory.mktemp("source")
    names = call("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(lambda name: (ROOT / name).is_file(), names.split("\0")):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, folder / name)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        call(*git, *arguments, cwd=folder)
    for name in PLANTED:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("private")
    return folder


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    call(*PIP, "wheel", "--no-deps", "--wheel-dir", folder, source)
    return next(folder.glob("voxage-*.whl"))


def install(venv, *requirement):
    """Install into a new environment that borrows this one's dependencies, but not its voxage."""
    call(sys.executable, "-m", "venv", "--without-pip", venv)
    call(*PIP, "--python", venv / "bin/python", "install", "--no-deps", *requirement)
    borrowed = venv.parent / "dependencies"
    borrowed.mkdir()
    for path in (path for folder in site.getsitepackages() for path in Path(folder).glob("*")):
        if "voxage" not in path.name and not (borrowed / path.name).exists():
            (borrowed / path.name).symlink_to(path)
    packages = sysconfig.get_path("purelib", "venv", {"base": str(venv)})
    Path(packages, "dependencies.pth").write_text(str(borrowed))


def without_root_s_rights():
    """A command prefix under which file modes bind root too."""
    if os.geteuid() != 0:
        return []
    prefix = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    if not shutil.which("setpriv") or subprocess.run([*prefix, "true"]).returncode:
        pytest.skip("root can write to a read-only installation, and setpriv cannot stop that")
    return prefix


def test_the_wheel_holds_what_recipes_need_and_nobody_s_results(wheel, source):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
        assert not [name for name in names if archive.read(name) == b"private"]
    patterns = ("steps/*.*", "local/*.*", "conf/*", "egs/*/*.sh", "egs/*/conf/*")
    needed = [path.relative_to(source) for pattern in patterns for path in source.glob(pattern)]
    assert {f"voxage/share/{path}" for path in needed} <= names


def test_the_demo_runs_from_a_read_only_installation_of_the_wheel(wheel, tmp_path):
    venv, home = tmp_path / "my venv", tmp_path / "home"
    home.mkdir()
    install(venv, wheel)
    call("chmod", "-R", "a-w", venv)
    installed = set(venv.rglob("*"))
    as_user = without_root_s_rights()
    options = {"cwd": home, "env": {"PATH": "/usr/bin:/bin", "HOME": str(home)}}
    try:
        call(*as_user, venv / "bin/voxage", "new", "my study", "--from", "children_age", **options)
        assert "synthetic" in call(*as_user, "my study/run.sh", **options).lower()
        call(*as_user, venv / "bin/voxage", "inspect", "my study/exp/model.h5", **options)
        assert set(venv.rglob("*")) == installed
    finally:
        call("chmod", "-R", "u+w", venv)


@pytest.mark.parametrize("way", ["git", "editable"])
def test_a_new_recipe_works_after_other_ways_of_installing(source, tmp_path, way):
    venv = tmp_path / "venv"
    install(venv, *{"git": [f"git+{source.as_uri()}"], "editable": ["-e", source]}[way])
    options = {"cwd": tmp_path, "env": {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}}
    call(venv / "bin/voxage", "new", "study", "--from", "fisher_age", **options)
    call("study/run.sh", "--stop-stage", "2", **options)
    assert list((tmp_path / "study/exp/features").rglob("*.h5"))
    assert str(ROOT) not in (tmp_path / "study/path.sh").read_text()


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_predict_needs_no_model_after_installing(source, wheel, tmp_path, way):
    """The encoder comes from Hugging Face or the user's cache, so the environment is kept."""
    venv, voice = (
        tmp_path / "venv",
        shutil.copy(ROOT / "tests/prediction/format_1/voice.flac", tmp_path),
    )
    install(venv, {"wheel": wheel, "git": f"git+{source.as_uri()}"}[way])
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    rows = call(venv / "bin/voxage", "predict", voice, cwd=tmp_path, env=env).splitlines()
    assert "p_13..17" in rows[0] and 5 < float(rows[1].split("\t")[1]) < 90


def test_the_example_plugin_joins_a_finished_recipe_after_pip_install(wheel, source, tmp_path):
    venv, study = tmp_path / "venv", tmp_path / "study"
    install(venv, wheel)
    options = {"cwd": tmp_path, "env": {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}}
    call(venv / "bin/voxage", "new", study, "--from", "children_age", **options)
    call(study / "run.sh", "--stop-stage", "4", *overrides(SMALL), **options)

    example = source / "plugins/example"
    call(*PIP, "--python", venv / "bin/python", "install", "--no-deps", "-e", example)
    config = study / "conf/default.yaml"
    text = config.read_text().replace("reducers: [none]", "reducers: [none, pls]")
    config.write_text(text.replace("dimensions: [10]", "dimensions: [2, 4]"))
    assert "pls-4" in call(study / "run.sh", "--stage", "5", **options)
    assert "pls-4" in (study / "exp/report.html").read_text()
    model = study / "exp/systems/pls-4/model.h5"
    rows = call(
        venv / "bin/voxage", "predict", "--by=speaker", model, study / "data/test", **options
    )
    assert all(4 < float(row.split("\t")[1]) < 18 for row in rows.splitlines()[1:])
    assert len(rows.splitlines()) > 5
