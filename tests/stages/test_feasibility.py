import numpy as np
import pytest

from support.recipes import CHILDREN, FISHER
from voxage.backend.labels import Labels
from voxage.base.errors import VoxageError
from voxage.config import Config, load_config
from voxage.stages.feasibility import check_labels, check_plugins, pooled_if_needed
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
    if path.stem != "encoder":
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
        ([7] * 20_001, "f" * 20_001, {}, "the limit is 20,000"),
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
