"""Degraded copies, the distribution and the range check, in a run of the children's recipe."""

import json
import shutil

import numpy as np
import pytest
import soundfile

import voxage
from support.recipes import CHILDREN, SMALL, command, predictions, result, run_recipe
from voxage.data.voices import make_voice, speak

pytestmark = pytest.mark.xdist_group("distribution")


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    work = tmp_path_factory.mktemp("distribution")
    robust = {"variants.robust.train_on_degraded": "true", "data.age_range": "[0, 12]"}
    run_recipe(CHILDREN, work, "--nj", 1, settings=SMALL | robust)
    return work


def predict(work, *words, ok=True):
    model = work / "exp/systems/baseline/model.h5"
    return json.loads(command("voxage", "predict", "--format", "json", model, *words, ok=ok).stdout)


def regressor_ages(work, system):
    return [float(row["regressor_age"]) for row in predictions(work, system).values()]


def test_every_row_has_the_group_of_its_age_and_probabilities_that_agree(work):
    model = voxage.load(work / "exp/systems/baseline/model.h5")
    rows = predict(work, "--under", 9, "--under", 7, work / "data/test")
    for row, found in zip(rows, model.predict(work / "data/test"), strict=True):
        assert (
            row["group"] == ["<7", "7", "8", "9..10", "11+"][np.digitize(found.age, [7, 8, 9, 11])]
        )
        assert row["p_under_7"] == row["p_<7"]
        assert row["p_under_9"] == pytest.approx(row["p_<7"] + row["p_7"] + row["p_8"], abs=3e-4)
        assert found.distribution.quantile(0.95) == pytest.approx(row["age_high"], abs=0.006)


def test_a_man_gets_no_age_unless_the_check_is_off(work, tmp_path):
    rng, man = np.random.default_rng(0), tmp_path / "man.wav"
    soundfile.write(man, speak(make_voice(40, "m", 16000, rng), 6, rng), 16000)
    (row,) = predict(work, "--under", 9, man, ok=False)
    assert (row["age"], row["group"], row["p_under_9"]) == (None, None, None)
    assert "adult" in row["note"]
    assert predict(work, "--no-range-check", man)[0]["age"] < 12


def test_the_copies_reach_the_papers_regressor_only_on_request(work, tmp_path):
    without = shutil.copytree(work, tmp_path / "without")
    run_recipe(CHILDREN, without, "--stage", 4, settings={"augmentation.enabled": "false"})
    as_in_the_paper = pytest.approx(regressor_ages(without, "baseline"), abs=0.02)
    assert regressor_ages(work, "baseline") == as_in_the_paper
    assert regressor_ages(work, "robust") != as_in_the_paper
    assert result(work, "baseline", "answered", "noise") > 0.7
