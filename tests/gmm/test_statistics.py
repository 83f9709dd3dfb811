import tracemalloc

import numpy as np
import pytest

from support.numerics import draw, exact_posteriors, random_gmm
from voxage.gmm.model import Gmm
from voxage.gmm.statistics import accumulate

both_forms = pytest.mark.parametrize("full", [False, True])


@both_forms
@pytest.mark.parametrize("second_order", ["none", "diagonal", "full"])
@pytest.mark.parametrize(
    ("components", "dimension", "count"), [(1, 1, 1), (5, 3, 4500), (70, 8, 700)]
)
def test_statistics_match_the_formulas(full, second_order, components, dimension, count):
    gmm = random_gmm(components, dimension, full)
    frames = draw(gmm, count)
    posteriors, log_likelihood = exact_posteriors(gmm, frames)
    x = frames.astype(np.float64)
    statistics = accumulate(gmm, frames, second_order)

    assert statistics.frames == count
    assert statistics.log_likelihood == pytest.approx(log_likelihood, abs=2e-3 * count)
    np.testing.assert_allclose(statistics.occupancy, posteriors.sum(axis=0), rtol=0.01)
    # Dividing by the occupancy takes out most of pruning's effect, and allows a tight limit.
    shares = posteriors / posteriors.sum(axis=0) * statistics.occupancy
    np.testing.assert_allclose(statistics.first, shares.T @ x, rtol=5e-4)
    if second_order == "none":
        assert statistics.second is None
    else:
        formula = "tk,ti,tj->kij" if second_order == "full" else "tk,ti,ti->ki"
        np.testing.assert_allclose(statistics.second, np.einsum(formula, shares, x, x), rtol=1e-3)


def test_every_component_can_survive_pruning():
    gmm = Gmm(
        np.arange(100, 228) / np.arange(100, 228).sum(), np.zeros((128, 2)), np.ones((128, 2))
    )
    statistics = accumulate(gmm, draw(gmm, 10))
    np.testing.assert_allclose(statistics.occupancy, 10 * gmm.weights, rtol=1e-4)


@both_forms
def test_statistics_add_up(full):
    gmm = random_gmm(6, 4, full)
    frames = draw(gmm, 900)
    whole = accumulate(gmm, frames, "full")
    first, empty, rest = (accumulate(gmm, part, "full") for part in np.split(frames, [300, 300]))
    for name, value in vars(first + empty + rest).items():
        np.testing.assert_allclose(value, getattr(whole, name), rtol=1e-5)


@both_forms
def test_a_frame_far_from_every_component_still_counts(full):
    gmm = random_gmm(6, 4, full)
    frames = np.full((1, 4), -1e5, np.float32)
    statistics = accumulate(gmm, frames)
    assert statistics.occupancy.sum() == pytest.approx(1)
    assert statistics.log_likelihood == pytest.approx(exact_posteriors(gmm, frames)[1], rel=1e-5)


def test_many_frames_cost_neither_memory_nor_precision():
    gmm = random_gmm(4, 3, full=False)
    frame = draw(gmm, 1).astype(np.float64)
    one = accumulate(gmm, frame)
    tracemalloc.start()
    many = accumulate(gmm, np.broadcast_to(frame, (2_000_000, 3)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e6
    np.testing.assert_allclose(many.first, 2_000_000 * one.first, rtol=1e-4)


def test_frames_of_another_dimension_are_refused():
    with pytest.raises(ValueError, match="dimension 3"):
        accumulate(random_gmm(4, 3, full=False), np.zeros((5, 4)))
