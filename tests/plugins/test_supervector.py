from types import SimpleNamespace

import numpy as np
import pytest

from support.numerics import draw, exact_posteriors, full_covariances, random_gmm
from voxage.base.errors import VoxageError
from voxage.gmm.estimate import em_adapt
from voxage.gmm.model import Gmm
from voxage.gmm.statistics import accumulate
from voxage_plugins.embedders.supervector import Supervector

both_forms = pytest.mark.parametrize("full", [False, True])
ALL_PARTS = ["means", "weights", "variances"]


def speaker_frames(ubm, count, seed):
    shifts = np.random.default_rng(seed).normal(0, 0.4, ubm.means.shape) * np.sqrt(ubm.variances)
    return draw(Gmm(ubm.weights, ubm.means + shifts, ubm.covariances), count, seed)


def example_of(ubm, frames):
    """It has no features, because MAP must make do with the shared statistics."""
    return SimpleNamespace(ubm=ubm, statistics=accumulate(ubm, frames, "diagonal"))


def embed(examples, **parameters):
    return Supervector(**parameters).fit(examples).transform(examples)


@both_forms
@pytest.mark.parametrize("count", [100, 3000])
def test_pruned_supervectors_are_within_a_percent_of_equation_8(full, count):
    ubm = random_gmm(64, 12, full)
    frames = speaker_frames(ubm, count, seed=1)
    posteriors, _ = exact_posteriors(ubm, frames)
    means = (posteriors.T @ frames + 10 * ubm.means) / (posteriors.sum(axis=0) + 10)[:, None]
    factors = np.linalg.cholesky(full_covariances(ubm))
    whitened = np.linalg.solve(factors, (means - ubm.means)[..., None])[..., 0]
    exact = (np.sqrt(ubm.weights)[:, None] * whitened).ravel()

    vectors = embed([example_of(ubm, frames)], relevance_factor=10)
    assert vectors.dtype == np.float32
    assert np.linalg.norm(vectors[0] - exact) < 0.01 * np.linalg.norm(exact)
    raw = embed([example_of(ubm, frames)], relevance_factor=10, scaling="raw")
    np.testing.assert_allclose(raw[0], means.ravel(), rtol=1e-3)


@pytest.mark.parametrize("part", ["weights", "variances"])
def test_kl_scaling_approximates_twice_the_divergence(part):
    ubm = random_gmm(8, 4, full=False)
    examples = [example_of(ubm, speaker_frames(ubm, 3000, seed=1))]
    raw = embed(examples, parts=[part], scaling="raw")[0].astype(np.float64)
    if part == "weights":
        divergence = raw @ np.log(raw / ubm.weights)
    else:
        ratios = raw.reshape(8, 4) / ubm.variances
        divergence = ubm.weights @ (ratios - 1 - np.log(ratios)).sum(axis=1) / 2
    assert np.sum(embed(examples, parts=[part]) ** 2) == pytest.approx(2 * divergence, rel=0.15)


@both_forms
@pytest.mark.parametrize("scaling", ["kl", "raw"])
def test_no_part_swamps_another(full, scaling):
    ubm = random_gmm(8, 4, full)
    examples = [example_of(ubm, speaker_frames(ubm, 200, seed)) for seed in range(12)]
    vectors = embed(examples, parts=ALL_PARTS, scaling=scaling)
    assert vectors.shape == (12, 32 + 8 + 32)
    spreads = [part.var(axis=0).sum() for part in np.split(vectors, [32, 40], axis=1)]
    np.testing.assert_allclose(spreads, spreads[0], rtol=1e-3)


def test_a_constant_part_is_left_alone():
    ubm = random_gmm(1, 4, full=False)
    examples = [example_of(ubm, speaker_frames(ubm, 50, seed)) for seed in range(3)]
    assert Supervector(parts=["weights", "means"]).fit(examples).part_scales_.tolist() == [1, 1]


def test_fitting_reads_no_example_for_one_part_and_a_bounded_number_for_several():
    ubm = random_gmm(2, 2, full=False)
    example, read = example_of(ubm, draw(ubm, 20)), []

    class Corpus:
        def __len__(self):
            return 50_000

        def __getitem__(self, index):
            read.append(index)
            return example

    Supervector().fit(Corpus())
    assert read == []
    Supervector(parts=ALL_PARTS).fit(Corpus())
    assert (len(read), min(read), max(read)) == (100, 0, 49_999)


@both_forms
def test_em_stacks_the_model_that_em_fits(full):
    ubm = random_gmm(8, 4, full)
    frames, adapt = speaker_frames(ubm, 500, seed=1), ["means", "covariances"]
    example = SimpleNamespace(ubm=ubm, features=frames)
    vectors = embed([example], adaptation="em", em_iterations=3, adapt=adapt, scaling="raw")
    np.testing.assert_allclose(vectors[0], em_adapt(ubm, frames, 3, adapt).means.ravel(), rtol=1e-6)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"adaptation": "mllr"}, "map or em"),
        ({"scaling": None}, "kl or raw"),
        ({"relevance_factor": 0}, "relevance_factor"),
        ({"relevance_factor": "16"}, "relevance_factor"),
        ({"relevance_factor": float("nan")}, "relevance_factor"),
        ({"em_iterations": 1.5}, "em_iterations"),
        ({"parts": []}, "parts"),
        ({"parts": "means"}, "give a list"),
        ({"parts": ["means", "means"]}, "each once"),
        ({"adapt": ["variances"]}, "weights, means, covariances"),
        ({"adapt": ["means"], "parts": ["variances"]}, "add covariances to adapt"),
        ({"adaptation": "x", "scaling": "y"}, "(?s)adaptation.*scaling"),
    ],
)
def test_impossible_settings_are_refused(parameters, message):
    with pytest.raises(VoxageError, match=message):
        Supervector(**parameters)
