from itertools import combinations

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from support.numerics import draw, exact_posteriors, full_covariances, random_gmm
from voxage.gmm.estimate import PARAMETERS, em_adapt, map_adapt
from voxage.gmm.statistics import accumulate

pytestmark = pytest.mark.parametrize("full", [False, True])
SUBSETS = [subset for size in (1, 2, 3) for subset in combinations(PARAMETERS, size)]


def assert_close(gmm, weights, means, covariances):
    """Compare in units of each component's deviations."""
    deviations = np.sqrt(gmm.variances)
    np.testing.assert_allclose(gmm.weights, weights, rtol=3e-3)
    np.testing.assert_allclose((gmm.means - means) / deviations, 0, atol=5e-3)
    unit = deviations[:, :, None] * deviations[:, None, :] if gmm.is_full else gmm.variances
    np.testing.assert_allclose((gmm.covariances - covariances) / unit, 0, atol=0.01)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("iterations", [1, 3])
def test_em_matches_scikit_learn(full, iterations):
    start = random_gmm(6, 4, full)
    frames = draw(random_gmm(6, 4, full=True), 4000)
    reference = GaussianMixture(
        6,
        covariance_type="full" if full else "diag",
        max_iter=iterations,
        tol=0,
        reg_covar=0,
        init_params="random",
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=np.linalg.inv(start.covariances) if full else 1 / start.covariances,
    ).fit(frames.astype(np.float64))
    gmm = em_adapt(start, frames, iterations, PARAMETERS)
    assert_close(gmm, reference.weights_, reference.means_, reference.covariances_)
    assert accumulate(gmm, frames).log_likelihood / 4000 == pytest.approx(
        reference.score(frames), abs=1e-3
    )


@pytest.mark.parametrize("adapt", SUBSETS)
@pytest.mark.parametrize("relevance", [4, 16])
def test_map_matches_reynolds(full, adapt, relevance):
    ubm = random_gmm(5, 3, full)
    frames = draw(ubm, 200) + np.sqrt(ubm.overall_variance).astype(np.float32) / 2
    posteriors, _ = exact_posteriors(ubm, frames)
    weights, means, covariances = ubm.weights.copy(), ubm.means.copy(), full_covariances(ubm).copy()
    for i, gamma in enumerate(posteriors.T):
        n, old = gamma.sum(), ubm.means[i]
        alpha = n / (n + relevance)
        if "weights" in adapt:
            weights[i] = alpha * n / len(frames) + (1 - alpha) * weights[i]
        if "means" in adapt:
            means[i] = alpha * gamma @ frames / n + (1 - alpha) * old
        if "covariances" in adapt:
            # With the origin at the UBM's mean, Reynolds's formula holds for fixed means too.
            x, new = frames - old, means[i] - old
            moment = (gamma * x.T) @ x / n
            covariances[i] = alpha * moment + (1 - alpha) * covariances[i] - np.outer(new, new)
    variances = np.diagonal(covariances, axis1=1, axis2=2)

    statistics = accumulate(ubm, frames, "full" if full else "diagonal")
    gmm = map_adapt(ubm, statistics, relevance, adapt)
    assert_close(gmm, weights / weights.sum(), means, covariances if full else variances)
    from_diagonals = map_adapt(ubm, accumulate(ubm, frames, "diagonal"), relevance, adapt)
    np.testing.assert_allclose(from_diagonals.variances, gmm.variances, rtol=1e-6)


def test_no_frames_leave_the_ubm(full):
    ubm, frames = random_gmm(5, 3, full), np.empty((0, 3))
    statistics = accumulate(ubm, frames, "full" if full else "diagonal")
    for gmm in map_adapt(ubm, statistics, 16, PARAMETERS), em_adapt(ubm, frames, 2, PARAMETERS):
        assert_close(gmm, ubm.weights, ubm.means, ubm.covariances)


@pytest.mark.parametrize("adapt", SUBSETS)
@pytest.mark.parametrize("copies", [10, 100])
def test_em_on_three_distinct_frames_stays_sound(full, adapt, copies):
    ubm = random_gmm(20, 6, full)
    frames = np.repeat(draw(ubm, 3), copies, axis=0)
    gmm = em_adapt(ubm, frames, 4, adapt)
    assert accumulate(gmm, frames).log_likelihood > accumulate(ubm, frames).log_likelihood
    assert (gmm.variances >= 0.0099 * ubm.overall_variance).all()
    for name in PARAMETERS:
        assert np.array_equal(getattr(gmm, name), getattr(ubm, name)) == (name not in adapt)
