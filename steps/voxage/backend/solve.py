"""Training trials on joined vectors, to score a held-out fold or to keep."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from sklearn.base import clone

from voxage.backend.branches import Joined
from voxage.backend.kernels import Kernel
from voxage.backend.large_scale import primal_scorers
from voxage.backend.scorers import EstimatorScorer, KernelScorer, LinearScorer, Scorer
from voxage.backend.sizes import MOST_IN_A_FOLD, sample_rows
from voxage.backend.training_set import Split
from voxage.backend.trials import Trial, by_kernel
from voxage.plugins.fitted import Fitted, blaming

# On fewer examples a machine's own solver takes less time than loading compiled code does.
LEAST_FOR_DESCENT = 500


def held_out_scores(trials: Sequence[Trial], joined: Joined, fold: Split) -> np.ndarray:
    """Train on a fold's training rows, and score those it holds out: (held-out rows, trials)."""
    held_out = np.flatnonzero(fold.held_out)
    training = sample_rows(fold.training, MOST_IN_A_FOLD, fold.seed)
    scores = np.empty((len(held_out), len(trials)), dtype=np.float32)
    exact, others = {}, {}
    for column, trial in enumerate(trials):
        targets = trial.problem.targets[training[trial.problem.rows[training]]]
        if len(targets) == 0 or np.ptp(targets) == 0:  # A group's only speaker is held out.
            scores[:, column] = targets[0] if len(targets) else 0.0
        elif _is_exact(trial, fold):
            exact[column] = trial
        else:
            others[column] = trial

    for kernel, group in by_kernel(exact).items():
        assert kernel is not None
        for column, found in _dual_scores(group, joined.kernel_matrix(kernel), fold.training):
            scores[:, column] = found[held_out]
    for scorer in _explicit_scorers(others, joined, training, fold.seed):
        scores[:, scorer.columns] = joined.mapped(scorer.scores, held_out)
    return scores


def train_scorers(trials: Mapping[int, Trial], joined: Joined, whole: Split) -> list[Scorer]:
    """Train each column's trial on all the training rows."""
    exact = {column: trial for column, trial in trials.items() if _is_exact(trial, whole)}
    others = {column: trial for column, trial in trials.items() if column not in exact}
    return [
        *_exact_scorers(exact, joined, whole.training),
        *_explicit_scorers(others, joined, np.flatnonzero(whole.training), whole.seed),
    ]


def solver_name(trials: Sequence[Trial], whole: Split) -> str:
    """The least exact method that the trials need: "exact", "primal" or "nystrom"."""
    kernels = [trial.kernel for trial in trials if not _is_exact(trial, whole)]
    names = {kernel.name for kernel in kernels if kernel}
    return "nystrom" if names - {"linear"} else "primal" if names else "exact"


def _is_exact(trial: Trial, split: Split) -> bool:
    """Whether it is trained on a kernel matrix."""
    return trial.kernel is not None and not (split.is_large and trial.has_dual)


def _dual_scores(
    trials: Mapping[int, Trial], matrix: np.ndarray, training: np.ndarray
) -> Iterator[tuple[int, np.ndarray]]:
    """Each trial's scores for all the rows of a kernel matrix."""
    descent = None
    if training.sum() >= LEAST_FOR_DESCENT:
        from voxage.backend.descent import Descent

        descent = Descent(matrix, training)
    for column, trial in trials.items():
        rows, scores = np.flatnonzero(training & trial.problem.rows), None
        if descent and trial.has_dual:
            scores = descent.scores(rows, trial.problem.targets[rows], trial.dual(rows))
        if scores is None:
            coefficients, intercept = _solve(trial, matrix, training)
            scores = matrix @ coefficients + intercept
        yield column, scores


def _exact_scorers(
    trials: Mapping[int, Trial], joined: Joined, training: np.ndarray
) -> Iterator[Scorer]:
    columns: list[int] = []
    kernels: list[Kernel] = []
    solutions = []
    for kernel, group in by_kernel(trials).items():
        assert kernel is not None
        matrix = joined.kernel_matrix(kernel)
        found = [_solve(trial, matrix, training) for trial in group.values()]
        if kernel.name == "linear":
            used, coefficients, intercepts = _support(found)
            yield LinearScorer(list(group), joined.take(used).T @ coefficients, intercepts)
        else:
            columns += list(group)
            kernels += [kernel] * len(group)
            solutions += found
    if solutions:
        used, coefficients, intercepts = _support(solutions)
        norms = joined.gram.diagonal()[used]
        yield KernelScorer(columns, kernels, joined.take(used), norms, coefficients, intercepts)


def _explicit_scorers(
    trials: Mapping[int, Trial], joined: Joined, training: np.ndarray, seed: int
) -> Iterator[Scorer]:
    """Those that learn from the vectors themselves, at the indices `training`."""
    if machines := {column: trial for column, trial in trials.items() if trial.kernel}:
        yield from primal_scorers(machines, joined, training, seed)
    for column, trial in trials.items():
        if column not in machines:
            rows, plugin = training[trial.problem.rows[training]], trial.candidate.plugin
            estimator = clone(trial.candidate.estimator)
            with blaming("classifier", plugin):
                estimator.fit(joined.mapped(np.asarray, rows), trial.problem.targets[rows])
            yield EstimatorScorer([column], Fitted("classifier", plugin, estimator))


def _solve(trial: Trial, matrix: np.ndarray, training: np.ndarray) -> tuple[np.ndarray, float]:
    """The machine's own solution, with a coefficient for every row: 0 outside its support."""
    rows = training & trial.problem.rows
    coefficients = np.zeros(len(rows), dtype=np.float32)
    if not rows.all():
        matrix = matrix.compress(rows, axis=0).compress(rows, axis=1)
    with blaming("classifier", trial.candidate.plugin):
        machine = trial.candidate.estimator
        coefficients[rows], intercept = machine.solve(matrix, trial.problem.targets[rows])
    return coefficients, intercept


def _support(
    solutions: Sequence[tuple[np.ndarray, float]],
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows that any solution uses, their coefficients (rows, solutions), and the intercepts."""
    coefficients, intercepts = map(np.array, zip(*solutions, strict=True))
    used = np.flatnonzero(coefficients.any(axis=0))
    return used, np.ascontiguousarray(coefficients[:, used].T), intercepts
