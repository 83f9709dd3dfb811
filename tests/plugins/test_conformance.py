import argparse
import tomllib
from pathlib import Path

import pytest
from sklearn.utils.estimator_checks import check_estimator

from support.packages import declare
from voxage.base.errors import VoxageError
from voxage.cli import plugins as command
from voxage.conformance.checks import check_plugin
from voxage.plugins.registry import build_plugin

REDUCERS = ["none", "pca", "spca", "wppca", "anchors", "kernel_wppca", "nap"]
ESTIMATORS = [
    *(("reducer", name) for name in REDUCERS),
    ("classifier", "svm"),
    ("classifier", "svr"),
]
EXAMPLE = Path(__file__).parents[2] / "plugins/example"

FLAWED = """
import numpy as np

class Sound:
    def __init__(self, n_components=2):
        self.n_components = n_components
    def fit(self, X, y):
        self.axes_ = np.eye(X.shape[1], self.n_components)
    def transform(self, X):
        return X @ self.axes_

class Wide(Sound):
    def transform(self, X):
        return X

class Unseeded(Sound):
    def fit(self, X, y):
        self.axes_ = np.random.default_rng().normal(size=(X.shape[1], self.n_components))

class Batchwise(Sound):
    def transform(self, X):
        return (X - X.mean(axis=0)) @ self.axes_

class Unstorable(Sound):
    def fit(self, X, y):
        super().fit(X, y)
        self.function_ = len

class Overwriting(Sound):
    def fit(self, X, y):
        super().fit(X, y)
        X[:, -1] = 0

class Unrotatable(Sound):
    rotation_invariant = True

class Reversed(Sound):
    nested = True
    def transform(self, X):
        return super().transform(X)[:, ::-1]

class NeedsSpeakers(Sound):
    def fit(self, X, y, groups):
        assert len(groups) == len(X) > len(set(groups)) > 1
        super().fit(X, y)

from voxage_plugins.classifiers.svr import SVR

class WrongDual(SVR):
    def dual(self, targets):
        return super().dual(targets)._replace(epsilon=0.5)
"""


def faults(kind, name):
    return {title: fault for title, fault in check_plugin(kind, name) if fault is not None}


def run(*words):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    return command.run(parser.parse_args(words))


@pytest.mark.parametrize(
    ("kind", "name"),
    [*ESTIMATORS, *(("embedder", name) for name in ["supervector", "ivector", "prosody"])],
)
def test_built_in_plugins_conform(kind, name):
    assert faults(kind, name) == {}


@pytest.mark.parametrize(("kind", "name"), ESTIMATORS)
def test_built_in_plugins_pass_scikit_learns_checks(kind, name):
    check_estimator(build_plugin(kind, name, {}, seed=0), on_skip=None)


def test_the_example_conforms(tmp_path, monkeypatch):
    project = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]
    declare(
        tmp_path, f"[voxage.reducers]\npls = {project['entry-points']['voxage.reducers']['pls']}"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.syspath_prepend(EXAMPLE)
    assert faults("reducer", "pls") == {}


@pytest.mark.parametrize(
    ("kind", "target"),
    [
        ("reducer", "sklearn.cross_decomposition:PLSRegression"),
        ("classifier", "sklearn.svm:SVC"),
        ("classifier", "sklearn.naive_bayes:GaussianNB"),
        ("classifier", "sklearn.linear_model:Ridge"),
    ],
)
def test_plain_scikit_learn_estimators_conform(tmp_path, monkeypatch, kind, target):
    declare(tmp_path, f"[voxage.{kind}s]\nplain = {target}")
    monkeypatch.syspath_prepend(tmp_path)
    assert faults(kind, "plain") == {}


@pytest.mark.parametrize(
    ("flaw", "check"),
    [
        ("Wide", "shapes"),
        ("Unseeded", "determinism"),
        ("Batchwise", "independent rows"),
        ("Unstorable", "HDF5 round trip"),
        ("Overwriting", "inputs left unchanged"),
        ("Unrotatable", "rotation_invariant"),
        ("Reversed", "nested"),
    ],
)
def test_each_flaw_fails_its_own_check(tmp_path, monkeypatch, capsys, flaw, check):
    (tmp_path / "flawed_reducers.py").write_text(FLAWED)
    declare(tmp_path, f"[voxage.reducers]\nflawed = flawed_reducers:{flaw}")
    monkeypatch.syspath_prepend(tmp_path)
    assert run("check", "flawed") == 1
    (failure,) = [line for line in capsys.readouterr().out.splitlines() if "FAILED" in line]
    assert f"FAILED  {check}: " in failure


def test_a_reducer_that_needs_speakers_gets_them_and_a_false_dual_is_found(tmp_path, monkeypatch):
    (tmp_path / "more_plugins.py").write_text(FLAWED)
    entries = "[voxage.reducers]\nmine = more_plugins:NeedsSpeakers\n"
    declare(tmp_path, entries + "[voxage.classifiers]\nmine = more_plugins:WrongDual")
    monkeypatch.syspath_prepend(tmp_path)
    assert faults("reducer", "mine") == {}
    assert list(faults("classifier", "mine")) == ["dual"]


def test_the_command_lists_and_checks(tmp_path, monkeypatch, capsys):
    declare(tmp_path, "[voxage.reducers]\nbroken = absent_module:X")
    monkeypatch.syspath_prepend(tmp_path)
    assert run() == 0
    rows = {line.split()[0]: line for line in capsys.readouterr().out.splitlines()}
    assert "voxage " in rows["wppca"]
    assert "beta=100.0" in rows["wppca"]
    assert "No module named 'absent_module'" in rows["broken"]
    assert run("check", "svr") == 0
    with pytest.raises(VoxageError, match="Did you mean 'anchors'"):
        run("check", "anchor")
