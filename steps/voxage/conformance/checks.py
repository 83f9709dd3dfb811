"""Try a plugin in the ways that the back end will use it."""

import tempfile
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from voxage.backend.kernel_machine import KernelMachine, has_dual
from voxage.backend.reduction import fit_reducer
from voxage.base.records import read_artifact, write_artifact
from voxage.conformance.samples import sample_examples, sample_speakers, sample_vectors
from voxage.plugins.fitted import Fitted
from voxage.plugins.registry import Kind, build_plugin, load_plugin, plugin_parameters

DIMENSION = 5
# Of the largest output: well above float32's rounding, and well below a real difference.
TOLERANCE = 2e-3


class Nonconformity(Exception):
    """A way in which a plugin breaks its contract."""


class Trial:
    """A plugin, its sample inputs, and the outputs of one fit to compare others with."""

    def __init__(self, kind: Kind, name: str) -> None:
        self.kind, self.name = kind, name
        self.plugin = load_plugin(kind, name)
        self.parameters = plugin_parameters(kind, name)
        self.inputs: Any
        self.ages: np.ndarray | None
        if kind == "embedder":
            self.inputs, self.ages = sample_examples(), None
        else:
            self.inputs, self.ages = sample_vectors()
        self.original_inputs = [array.copy() for array in self.input_arrays()]

    def input_arrays(self) -> list[np.ndarray]:
        if self.ages is not None:
            return [self.inputs, self.ages]
        return [
            array
            for example in self.inputs
            for array in (example.features, example.statistics.first, example.ubm.means)
        ]

    def fit(self, inputs: Any, dimension: int = DIMENSION) -> Any:
        wanted = {"n_components": dimension, "boundaries": (25.5, 54.5)}
        offered = wanted.keys() & self.parameters if self.kind == "reducer" else ()
        estimator = build_plugin(
            self.kind, self.name, {key: wanted[key] for key in offered}, seed=0
        )
        if self.ages is None:
            estimator.fit(inputs)
        elif self.kind == "reducer":
            fit_reducer(estimator, inputs, self.ages, sample_speakers(self.ages))
        else:
            targets = (self.ages - self.ages.mean()) / self.ages.std()
            estimator.fit(inputs, np.sign(targets) if is_classifier(estimator) else targets)
        return estimator

    def apply(self, estimator: Any, inputs: Any) -> np.ndarray:
        if self.kind != "classifier":
            return estimator.transform(inputs)
        if hasattr(estimator, "decision_function"):
            return estimator.decision_function(inputs)
        if is_classifier(estimator):
            return estimator.predict_proba(inputs)[:, 1]
        return estimator.predict(inputs)

    @cached_property
    def fitted(self) -> Any:
        return self.fit(self.inputs)

    @cached_property
    def outputs(self) -> np.ndarray:
        return self.apply(self.fitted, self.inputs)


def check_plugin(kind: Kind, name: str) -> Iterator[tuple[str, str | None]]:
    """Yield the title of each check that applies, and its fault or None."""
    trial = Trial(kind, name)
    checks: dict[str, Callable[[Trial], None]] = {
        "shapes": _shapes,
        "determinism": _determinism,
        "independent rows": _independent_rows,
        "HDF5 round trip": _round_trip,
    }
    if getattr(trial.plugin, "rotation_invariant", False):
        checks["rotation_invariant"] = _rotation_invariance
    if getattr(trial.plugin, "nested", False):
        checks["nested"] = _nesting
    if hasattr(trial.plugin, "affine_axes"):
        checks["affine_axes"] = _affine
    if issubclass(trial.plugin, KernelMachine):
        checks["solve"] = _solve
    if has_dual(trial.plugin):
        checks["dual"] = _dual
    checks["inputs left unchanged"] = _inputs_unchanged
    for title, check in checks.items():
        try:
            check(trial)
        except Exception as error:  # whatever the plugin raises is the finding
            known = isinstance(error, Nonconformity)
            yield title, str(error) if known else f"{type(error).__name__}: {error}"
            if check is _shapes:  # the other checks all compare with this one's output
                return
        else:
            yield title, None


def _shapes(trial: Trial) -> None:
    outputs, count = trial.outputs, len(trial.inputs)
    if not isinstance(outputs, np.ndarray):
        raise Nonconformity(f"the output is a {type(outputs).__name__}, not a NumPy array")
    expected: tuple[int, ...] = (count,)
    if trial.kind != "classifier":
        is_sized = trial.kind == "reducer" and "n_components" in trial.parameters
        expected = (count, DIMENSION if is_sized else max(1, outputs.size // count))
    if outputs.shape != expected:
        raise Nonconformity(f"the output has shape {outputs.shape}, not {expected}")
    if not np.isfinite(outputs).all():
        raise Nonconformity("the output holds NaN or infinity")


def _determinism(trial: Trial) -> None:
    again = trial.apply(trial.fit(trial.inputs), trial.inputs)
    _compare(again, trial.outputs, "two fits differ; draw random numbers from `random_state`")


def _independent_rows(trial: Trial) -> None:
    alone = trial.apply(trial.fitted, trial.inputs[1:2])
    _compare(alone, trial.outputs[1:2], "an example's output depends on those passed with it")


def _round_trip(trial: Trial) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "plugin.h5")
        write_artifact(Fitted(trial.kind, trial.name, trial.fitted), path, "", {})
        loaded = read_artifact(path, Fitted).estimator
    _compare(trial.apply(loaded, trial.inputs), trial.outputs, "the loaded copy's output differs")


def _rotation_invariance(trial: Trial) -> None:
    vectors = trial.inputs.astype(np.float64)
    coordinates = np.linalg.cholesky(vectors @ vectors.T).astype(np.float32)
    rotated = trial.apply(trial.fit(coordinates), coordinates)
    _compare(
        rotated @ rotated.T,
        trial.outputs @ trial.outputs.T,
        "rotating the inputs changes the outputs' inner products",
    )


def _nesting(trial: Trial) -> None:
    larger = trial.fit(trial.inputs, 2 * DIMENSION)
    start = trial.apply(larger, trial.inputs)[:, :DIMENSION]
    _compare(start, trial.outputs, "a smaller fit is not the first columns of a larger one")


def _affine(trial: Trial) -> None:
    if (axes := trial.fitted.affine_axes) is None:
        return
    projected = trial.inputs @ axes.T
    centred = [each - each.mean(axis=0) for each in (projected, trial.outputs)]
    _compare(centred[0], centred[1], "transform is not X @ affine_axes.T plus a constant")


def _solve(trial: Trial) -> None:
    kernel_matrix = trial.fitted.kernel_function().between(trial.inputs, trial.inputs)
    signs, shared = np.sign(trial.outputs - np.median(trial.outputs)), kernel_matrix.copy()
    coefficients, intercept = trial.fitted.solve(shared, signs)
    _compare(shared, kernel_matrix, "solve changes the kernel matrix, which problems share")
    if np.corrcoef(kernel_matrix @ coefficients + intercept, signs)[0, 1] <= 0:
        raise Nonconformity("scores are not higher for targets of +1")


def _dual(trial: Trial) -> None:
    """At the dual's minimum, no coefficient that could move has a reason to."""
    matrix = trial.fitted.kernel_function().between(trial.inputs, trial.inputs)
    signs = np.where(trial.outputs > np.median(trial.outputs), 1.0, -1.0)
    coefficients, intercept = trial.fitted.solve(matrix, signs)
    lower, upper, epsilon = trial.fitted.dual(signs)
    pull = coefficients + signs - matrix @ coefficients - intercept
    moved = np.clip(pull - np.clip(pull, -epsilon, epsilon), lower, upper)
    if not np.allclose(moved, coefficients, rtol=0, atol=0.02):
        raise Nonconformity("solve does not solve the problem that dual states")


def _inputs_unchanged(trial: Trial) -> None:
    if not all(map(np.array_equal, trial.input_arrays(), trial.original_inputs)):
        raise Nonconformity("the plugin writes to its input, which other systems share; copy it")


def _compare(found: np.ndarray, expected: np.ndarray, fault: str) -> None:
    limit = TOLERANCE * np.abs(expected).max()
    if found.shape != expected.shape or not np.allclose(found, expected, rtol=0, atol=limit):
        raise Nonconformity(fault)
