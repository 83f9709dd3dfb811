"""Train a universal background model from nothing, by splitting and EM."""

from collections.abc import Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from voxage.base.errors import VoxageError
from voxage.gmm.estimate import FRAMES_FOR_COVARIANCE, maximise
from voxage.gmm.model import Gmm
from voxage.gmm.monomials import SecondOrder
from voxage.gmm.settings import UbmSettings
from voxage.gmm.statistics import Statistics, accumulate

LEAST_FRAMES_PER_COMPONENT = 10
# A model near its least frames fits its speakers so closely that new ones all look alike.
AMPLE = 3
MOST_AUTO_COMPONENTS = 256
LEAST_VARIANCE = 1e-4  # Stands in for the variance of a constant feature.
# While the model grows, each size gets a few iterations on a sample in proportion to it.
GROWTH_ITERATIONS, GROWTH_FRAMES_PER_COMPONENT = 8, 200
SPLIT_DEVIATIONS = 0.8  # About where the mean of either half of a Gaussian lies.
# Threads share out fixed pieces, whose sums are added in order: their number changes nothing.
FRAMES_PER_TASK = 16384


class _Iteration(NamedTuple):
    components: int
    frames: int
    covariance: SecondOrder


def component_count(count: int, dimension: int, settings: UbmSettings) -> int:
    """The size of the model. Refuse one that `count` speech frames cannot support."""
    least = LEAST_FRAMES_PER_COMPONENT
    if settings.covariance == "full":
        least = max(least, 2 * dimension)
    usable = min(count, settings.max_frames)
    advisable = 1 << max(0, (usable // (AMPLE * least)).bit_length() - 1)
    components = settings.components
    if components == "auto":
        components = min(advisable, MOST_AUTO_COMPONENTS)
    if usable >= least * components:
        return components
    capped = usable < count
    supply = f"ubm.max_frames allows {usable:,}" if capped else f"the data has {usable:,}"
    fix = "raise ubm.max_frames" if capped else "use more speech"
    if usable >= least:
        fix = f"set ubm.components to {advisable}, or {fix}"
    raise VoxageError(
        f"ubm.components is {settings.components}, which needs {least * components:,} "
        f"speech frames with {settings.covariance} covariances, but {supply}. {fix[0].upper()}"
        f"{fix[1:]}."
    )


def train_ubm(
    frames: np.ndarray,
    settings: UbmSettings,
    seed: int,
    *,
    threads: int = 1,
    on_progress: Callable[[float], None] | None = None,
) -> Gmm:
    """Fit a fixed number of Gaussians to a seeded sample of (T, D) frames."""
    components = component_count(len(frames), frames.shape[1], settings)
    sample = frames[np.random.default_rng(seed).permutation(len(frames))[: settings.max_frames]]
    variance = np.maximum(sample.var(axis=0, dtype=np.float64), LEAST_VARIANCE)
    gmm = Gmm(np.ones(1), sample.mean(axis=0, dtype=np.float64)[None], variance[None])

    schedule = _schedule(components, len(sample), settings)
    work = np.cumsum([step.components * step.frames for step in schedule])
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for step, done in zip(schedule, work, strict=True):
            gmm = _resize(gmm, step.components, FRAMES_FOR_COVARIANCE / step.frames)
            statistics = _accumulate_in(pool, gmm, sample[: step.frames], step.covariance)
            gmm = maximise(gmm, statistics, settings.variance_floor * variance)
            if on_progress:
                on_progress(float(done / work[-1]))
    return gmm


def _schedule(size: int, frames: int, settings: UbmSettings) -> list[_Iteration]:
    """Double a diagonal model up to its final size, and then train that on every frame."""
    schedule = [_Iteration(size, frames, settings.covariance)] * settings.iterations
    while size > 1:
        step = _Iteration(size, min(frames, size * GROWTH_FRAMES_PER_COMPONENT), "diagonal")
        schedule = [step] * GROWTH_ITERATIONS + schedule
        size = (size + 1) // 2
    return schedule


def _accumulate_in(
    pool: Executor, gmm: Gmm, frames: np.ndarray, second_order: SecondOrder
) -> Statistics:
    pieces = np.split(frames, range(FRAMES_PER_TASK, len(frames), FRAMES_PER_TASK))
    return reduce(add, pool.map(partial(accumulate, gmm, second_order=second_order), pieces))


def _resize(gmm: Gmm, components: int, least_weight: float) -> Gmm:
    """Drop the components that have starved, and split others until there are `components`."""
    kept = gmm.weights >= least_weight
    gmm = Gmm(gmm.weights[kept] / gmm.weights[kept].sum(), gmm.means[kept], gmm.covariances[kept])
    while gmm.components < components:
        gmm = _split(gmm, components - gmm.components)
    return gmm


def _split(gmm: Gmm, most: int) -> Gmm:
    """Halve up to `most` of the heavy, broad components, each across its widest feature."""
    spread = gmm.variances / gmm.overall_variance
    parents = np.argsort(-gmm.weights * spread.mean(axis=1), kind="stable")[:most]
    widest = spread[parents].argmax(axis=1)
    shifts = np.eye(gmm.dimension)[widest] * SPLIT_DEVIATIONS * np.sqrt(gmm.variances[parents])
    weights, means = gmm.weights.copy(), gmm.means.copy()
    weights[parents] /= 2
    means[parents] -= shifts
    return Gmm(
        np.concatenate([weights, weights[parents]]),
        np.concatenate([means, gmm.means[parents] + shifts]),
        np.concatenate([gmm.covariances, gmm.covariances[parents]]),
    )
