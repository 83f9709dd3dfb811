import numpy as np
import pytest

from support.packages import declare
from support.recipes import CHILDREN, FISHER
from voxage.backend.labels import Labels
from voxage.base.errors import VoxageError
from voxage.config import Config, load_config
from voxage.stages.feasibility import (
    check_labels,
    check_plugins,
    pooled_if_needed,
    warn_of_lone_examples,
)
from voxage.stages.sweeps import sweeps_of

SHIPPED = [path for recipe in (CHILDREN, FISHER) for path in sorted(recipe.glob("conf/*.yaml"))]


def names(config):
    sweeps = [sweep for item in config.all_variants().items() for sweep in sweeps_of(*item)]
    return [sweep.system_name(size) for sweep in sweeps for size in sweep.dimensions]


def test_systems_are_named_after_their_reducer_and_dimension():
    reducers = ["none", "pca", "pca", {"name": "wppca", "beta": 9}, {"name": "wppca"}]
    config = Config(reducers=reducers, dimensions=[7])
    assert names(config) == ["baseline", "pca-7", "wppca.1-7", "wppca.2-7"]


def test_a_variant_keeps_a_head_switched_off():
    config = Config(classifier=False, variants={"more": {"folds": 9}})
    assert config.all_variants()["more"].classifier is None


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: f"{path.parts[-3]}/{path.name}")
def test_every_shipped_configuration_is_valid(path):
    config = load_config([path.with_name("default.yaml"), path], [])
    assert names(config)[0] == "baseline"
    check_plugins(config.all_variants())


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("reducers=[wpca]", "Did you mean 'wppca'"),
        ("regressor.kernal=rbf", "Did you mean 'kernel'"),
        ("classifier.kernel=rfb", "rbf"),
        ("embedders.supervector.relevance=3", "relevance_factor"),
        ("embedders.supervector.ubm.component=3", "components"),
        ("variants.a.ubm.covariance=ful", "variant 'a'"),
        ("variants.a.data.example=utterance", "another --work-dir"),
        ("variants={a: {regressor: {kernel: kl}, embedders: {supervector: {scaling: raw}}}}", "kl"),
        ("regressor=svm", "not a regressor"),
        ("classifier=svr", "not a classifier"),
        ("reducers=[{name: pca, n_components: 0.95}]", "n_components"),
        ("ubm.components=many", "components"),
        ("regressor.epsilon=-1", "epsilon must be a number of 0 or more"),
        ("classifier.grid.C=[1, 0]", "'svm' failed: C must be a number above 0"),
        ("classifier.class_weight=even", "class_weight"),
        ("reducers=[{name: spca, keep: 25}]", "keep must be a number above 0 and at most 1"),
        ("reducers=[{name: wppca, beta: -1}]", "'wppca' failed: beta"),
        ("regressor=false", "select_by"),
        ("group_edges=[9, 7]", "ascending"),
    ],
)
def test_a_setting_that_cannot_work_is_named(setting, message):
    with pytest.raises(VoxageError, match=message):
        check_plugins(load_config([], [setting]).all_variants())


@pytest.mark.parametrize(
    ("ages", "genders", "settings", "message"),
    [
        ([6, 7, 9, 12], "ffff", {}, "group 8 has no speakers.*group_edges"),
        ([6, 7, 12], "fff", {}, "3 speakers"),
        ([7, 7, 7, 7], "ffff", {"classifier": False}, "aged 7"),
        ([6, 7, 8, 9, 12, 7], "fffffm", {"gender_dependent": True}, "1 male speakers"),
    ],
)
def test_labels_that_cannot_be_learnt_are_refused(ages, genders, settings, message):
    labels = Labels(np.array(ages, float), np.arange(len(ages)).astype(str), np.array([*genders]))
    with pytest.raises(VoxageError, match=message):
        check_labels(Config(**settings), labels)


@pytest.mark.parametrize(("known", "stays"), [("", False), ("ffffm", False), ("ffffmmmm", True)])
def test_speakers_with_no_gender_never_stop_a_gender_dependent_recipe(known, stays):
    genders = np.array([*known, *[""] * (12 - len(known))])
    labels = Labels(np.tile([6.0, 12], 6), np.arange(12).astype(str), genders)
    config = pooled_if_needed(Config(gender_dependent=True, group_edges=[9]), labels)
    check_labels(config, labels)
    assert config.gender_dependent == stays


def labels_of(count):
    return Labels(np.arange(count) % 60 + 18.0, np.arange(count) // 100, np.full(count, "f"))


def test_a_million_examples_are_accepted_and_the_limit_is_refused(monkeypatch):
    check_labels(Config(classifier=False), labels_of(1_000_000))
    monkeypatch.setattr("voxage.stages.feasibility.MOST_EXAMPLES", 1000)
    with pytest.raises(VoxageError, match="1,001 examples, and the limit is 1,000"):
        check_labels(Config(classifier=False), labels_of(1001))


STRANGERS = """[voxage.classifiers]
own = own_machine:Own
ridge = sklearn.linear_model:Ridge
neighbours = sklearn.neighbors:KNeighborsRegressor
"""
OWN_MACHINE = """from voxage_plugins.classifiers.svr import SVR
class Own(SVR):
    def solve(self, matrix, targets):
        return targets, 0.0
"""


def test_a_strangers_plugin_is_refused_for_its_own_faults_alone(tmp_path, monkeypatch):
    (tmp_path / "own_machine.py").write_text(OWN_MACHINE)
    declare(tmp_path, STRANGERS)
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(VoxageError, match=r"'ridge' failed.*'alpha'"):
        check_plugins({"base": Config(regressor={"name": "ridge", "alpha": -1})})
    check_plugins({"base": Config(regressor={"name": "neighbours", "n_neighbors": 500})})
    with pytest.raises(VoxageError, match="the limit for 'own', which has no `dual`, is 20,000"):
        check_labels(Config(regressor="own", classifier=False), labels_of(20_001))


def test_a_reducer_that_compares_a_speakers_examples_warns_if_none_has_two(capsys):
    configs = {"base": Config(reducers=["pca", "nap"])}
    warn_of_lone_examples(configs, labels_of(1000))
    assert capsys.readouterr().err == ""
    warn_of_lone_examples(configs, labels_of(1000)[::100])
    (line,) = capsys.readouterr().err.splitlines()
    assert "'nap'" in line
