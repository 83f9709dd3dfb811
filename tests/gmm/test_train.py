import re

import numpy as np
import pytest

from support.numerics import draw, exact_posteriors, full_covariances, random_gmm
from voxage.base.errors import VoxageError
from voxage.gmm.settings import UbmSettings
from voxage.gmm.statistics import accumulate
from voxage.gmm.train import component_count, train_ubm

both_forms = pytest.mark.parametrize("covariance", ["diagonal", "full"])


@both_forms
def test_training_nearly_reaches_the_true_models_likelihood(covariance):
    truth = random_gmm(6, 5, covariance == "full")
    settings = UbmSettings(components=6, covariance=covariance, iterations=30)
    ubm = train_ubm(draw(truth, 20000), settings, seed=0)
    held_out = draw(truth, 5000, seed=1)
    assert ubm.covariances.shape == truth.covariances.shape
    assert (exact_posteriors(truth, held_out)[1] - exact_posteriors(ubm, held_out)[1]) / 5000 < 0.05


@both_forms
def test_the_seed_decides_the_model_and_threads_do_not(covariance):
    frames = draw(random_gmm(8, 4, full=True), 60000)
    settings = UbmSettings(components=7, covariance=covariance, iterations=2, max_frames=50000)
    one, three = (train_ubm(frames, settings, 0, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one.covariances, three.covariances)
    assert not np.array_equal(one.means, train_ubm(frames, settings, 1).means)


def test_progress_rises_to_one():
    fractions = []
    frames = draw(random_gmm(3, 2, full=False), 500)
    train_ubm(frames, UbmSettings(components=3), 0, on_progress=fractions.append)
    assert fractions == sorted(set(fractions))
    assert fractions[-1] == 1


DEGENERATE = {
    "fewest frames": lambda x: x[: 33 * 12],
    "constant feature": lambda x: np.column_stack([x[:, 1:], np.full(len(x), 1234.5)]),
    "repeated feature": lambda x: x[:, [0, 0, 1, 2, 3, 4]],
    "mostly digital silence": lambda x: np.vstack([x, np.full((9000, 6), -15.9)]),
    "only digital silence": lambda x: np.full_like(x, -15.9),
    "an outlier": lambda x: np.vstack([x, np.full(6, 1e4)]),
}


@both_forms
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_frames_give_a_sound_model(covariance, case):
    frames = DEGENERATE[case](draw(random_gmm(5, 6, full=True), 2000)).astype(np.float32)
    ubm = train_ubm(frames, UbmSettings(components=33, covariance=covariance), 0)
    assert ubm.components == 33
    assert ubm.weights.min() > 0
    assert ubm.weights.sum() == pytest.approx(1)
    deviations = np.maximum(frames.std(axis=0, dtype=np.float64), 0.01)
    assert (
        np.linalg.eigvalsh(full_covariances(ubm) / np.outer(deviations, deviations)).min() > 0.0099
    )
    assert accumulate(ubm, frames).log_likelihood == pytest.approx(
        exact_posteriors(ubm, frames)[1], abs=0.02 * len(frames)
    )


@both_forms
def test_too_many_components_are_refused_with_a_number_that_works(covariance):
    with pytest.raises(VoxageError, match=r"ubm\.components is 256") as refusal:
        train_ubm(np.zeros((1000, 24)), UbmSettings(covariance=covariance), 0)
    offered = int(re.search(r"ubm\.components to (\d+)", str(refusal.value))[1])
    assert (
        component_count(1000, 24, UbmSettings(components="auto", covariance=covariance)) == offered
    )


@pytest.mark.parametrize(
    ("frames", "expected"), [(10**6, 256), (37_000, 256), (11_000, 64), (99, 1)]
)
def test_auto_is_256_unless_the_speech_is_scarce(frames, expected):
    assert (
        component_count(frames, 24, UbmSettings(components="auto", covariance="full")) == expected
    )


def test_a_small_sample_is_blamed_on_max_frames():
    with pytest.raises(VoxageError, match=r"raise ubm\.max_frames"):
        component_count(10**6, 24, UbmSettings(max_frames=1000))
