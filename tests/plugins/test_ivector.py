from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import block_diag, subspace_angles

from voxage.base.errors import VoxageError
from voxage.gmm import total_variability
from voxage.gmm.model import Gmm
from voxage.gmm.statistics import accumulate
from voxage.gmm.total_variability import TotalVariability, train_total_variability
from voxage_plugins.embedders.ivector import IVector

COMPONENTS, DIMENSION, RANK = 5, 4, 3


def drawn_statistics(count, seed=0):
    """Whitened statistics that follow the model exactly, and the matrix that made them."""
    rng = np.random.default_rng(seed)
    matrix = rng.normal(0, 0.5, (COMPONENTS, DIMENSION, RANK))
    occupancy = rng.uniform(1, 40, (count, COMPONENTS))
    offsets = np.einsum("kdr,nr->nkd", matrix, rng.normal(size=(count, RANK)))
    noise = np.sqrt(occupancy)[..., None] * rng.normal(size=offsets.shape)
    return occupancy, occupancy[..., None] * offsets + noise, matrix


def log_likelihood(matrix, occupancy, first):
    """Each example's mean offsets are Gaussian, with covariance T T' + N⁻¹."""
    flat, total = matrix.reshape(-1, matrix.shape[2]), 0.0
    for counts, sums in zip(occupancy, first, strict=True):
        covariance = flat @ flat.T + np.diag(1 / np.repeat(counts, DIMENSION))
        offsets = (sums / counts[:, None]).ravel()
        total -= np.linalg.slogdet(covariance)[1] + offsets @ np.linalg.solve(covariance, offsets)
    return total / 2


def examples_under(covariance, count=12):
    rng = np.random.default_rng(0)
    factors = rng.normal(0, 0.4, (COMPONENTS, DIMENSION, DIMENSION))
    full = factors @ factors.mT + np.eye(DIMENSION)
    covariances = full if covariance == "full" else np.einsum("kdd->kd", full)
    ubm = Gmm(np.full(COMPONENTS, 0.2), rng.normal(0, 2, (COMPONENTS, DIMENSION)), covariances)
    speech = [rng.normal(rng.normal(size=DIMENSION), 2, (200, DIMENSION)) for _ in range(count)]
    return [
        SimpleNamespace(ubm=ubm, statistics=accumulate(ubm, frames.astype(np.float32)))
        for frames in speech
    ]


@pytest.mark.parametrize("covariance", ["diagonal", "full"])
def test_ivectors_match_the_direct_formula(covariance):
    examples = examples_under(covariance)
    embedder, ubm = IVector(rank=RANK).fit(examples), examples[0].ubm
    sigma = block_diag(*(each if ubm.is_full else np.diag(each) for each in ubm.covariances))
    matrix = np.linalg.cholesky(sigma) @ embedder.matrix_.reshape(-1, RANK)
    projection = matrix.T @ np.linalg.inv(sigma)

    for example, found in zip(examples, embedder.transform(examples), strict=True):
        counts = np.repeat(example.statistics.occupancy, DIMENSION)
        centred = example.statistics.first.ravel() - counts * ubm.means.ravel()
        precision = np.eye(RANK) + projection @ np.diag(counts) @ matrix
        expected = np.linalg.solve(precision, projection @ centred)
        np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-5)


def test_every_iteration_raises_the_likelihood():
    occupancy, first, _ = drawn_statistics(40)
    models = [train_total_variability(occupancy, first, RANK, n, seed=0) for n in range(6)]
    assert (np.diff([log_likelihood(m.matrix, occupancy, first) for m in models]) > 0).all()


def test_training_recovers_the_subspace_and_its_scale():
    occupancy, first, truth = drawn_statistics(3000)
    found = train_total_variability(occupancy, first, RANK, 10, seed=0).matrix.reshape(-1, RANK)
    truth = truth.reshape(-1, RANK)
    assert subspace_angles(found, truth).max() < 0.03
    np.testing.assert_allclose(found @ found.T, truth @ truth.T, rtol=0.1, atol=0.05)


def test_batch_size_changes_nothing(monkeypatch):
    occupancy, first, matrix = drawn_statistics(20)
    expected = TotalVariability(matrix).updated(occupancy, first).ivectors(occupancy, first)
    monkeypatch.setattr(total_variability, "BATCH", 7)
    found = TotalVariability(matrix).updated(occupancy, first).ivectors(occupancy, first)
    np.testing.assert_allclose(found, expected)


def test_component_without_frames_gets_a_zero_block():
    occupancy, first, _ = drawn_statistics(20)
    occupancy[:, 2], first[:, 2] = 0, 0
    matrix = train_total_variability(occupancy, first, RANK, 3, seed=0).matrix
    assert np.isfinite(matrix).all()
    assert not matrix[2].any()


@pytest.mark.parametrize(("count", "rank"), [(6, 6), (30, COMPONENTS * DIMENSION)])
def test_rank_is_no_more_than_the_data_can_span(count, rank):
    examples = examples_under("diagonal", count)
    assert IVector().fit(examples).transform(examples[:2]).shape == (2, rank)


def test_a_second_fit_replaces_the_first():
    examples = examples_under("diagonal")
    embedder = IVector(rank=RANK).fit(examples[:6])
    embedder.transform(examples)
    expected = IVector(rank=RANK).fit(examples[6:]).transform(examples)
    np.testing.assert_array_equal(embedder.fit(examples[6:]).transform(examples), expected)


@pytest.mark.parametrize("parameters", [{"rank": 0}, {"rank": 2.5}, {"iterations": "5"}])
def test_bad_parameters_are_refused_by_name(parameters):
    with pytest.raises(VoxageError, match=next(iter(parameters))):
        IVector(**parameters)
