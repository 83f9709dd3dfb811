"""Training SVMs and SVRs on more examples than a kernel matrix suits."""

from collections.abc import Callable, Mapping

import numpy as np

from voxage.backend.branches import Joined
from voxage.backend.dual import Dual
from voxage.backend.kernels import squared_norms
from voxage.backend.nystrom import Nystrom
from voxage.backend.primal import solve_primal
from voxage.backend.scorers import KernelScorer, LinearScorer, Scorer
from voxage.backend.sizes import LANDMARKS, sample_rows
from voxage.backend.trials import Trial, by_kernel


def primal_scorers(
    trials: Mapping[int, Trial], joined: Joined, rows: np.ndarray, seed: int
) -> list[Scorer]:
    """Train each column's trial on the indices `rows`.

    A linear kernel needs no approximation. The others share their landmarks, which become the
    support vectors.
    """
    scorers: list[Scorer] = []
    landmarks = joined.take(rows[sample_rows(np.ones(len(rows), bool), LANDMARKS, seed)])
    columns, kernels, solutions = [], [], []
    for kernel, group in by_kernel(trials).items():
        assert kernel is not None
        if kernel.name == "linear":
            scorers.append(LinearScorer(list(group), *_solve(group, joined, rows, np.asarray)))
            continue
        nystrom = Nystrom(kernel, landmarks)
        weights, intercepts = _solve(group, joined, rows, nystrom.features)
        columns += list(group)
        kernels += [kernel] * len(group)
        solutions.append((*nystrom.machines(weights), intercepts))
    if solutions:
        coefficients, weights, intercepts = map(np.hstack, zip(*solutions, strict=True))
        norms = squared_norms(landmarks)
        scorers.append(
            KernelScorer(columns, kernels, landmarks, norms, coefficients, intercepts, weights)
        )
    return scorers


def _solve(
    trials: Mapping[int, Trial],
    joined: Joined,
    rows: np.ndarray,
    features_of: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, np.ndarray]:
    duals = [_padded_dual(trial, rows) for trial in trials.values()]
    targets = [trial.problem.targets[rows] for trial in trials.values()]
    return solve_primal(joined.mapped(features_of, rows), targets, duals)


def _padded_dual(trial: Trial, rows: np.ndarray) -> Dual:
    """Bounds for all of `rows`: zero for those that the problem leaves out."""
    used = trial.problem.rows[rows]
    dual, bounds = trial.dual(rows[used]), np.zeros((2, len(rows)), dtype=np.float32)
    bounds[:, used] = dual.lower, dual.upper
    return Dual(bounds[0], bounds[1], dual.epsilon)
