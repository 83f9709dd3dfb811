"""Fitting a reducer at every dimension of a sweep, sharing what its opt-ins allow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from voxage.backend.branches import Branch
from voxage.plugins.fitted import Fitted, blaming
from voxage.plugins.registry import build_plugin, load_plugin, plugin_parameters

Boundaries = tuple[float, ...] | None


@dataclass(frozen=True)
class Reduced:
    """A branch after a reducer. `reducer` is None where the vectors pass unchanged."""

    branch: Branch
    reducer: Fitted | None = None


@dataclass(frozen=True)
class Reduction:
    """A reducer plugin and the dimensions wanted of it. None leaves the dimension to the plugin."""

    name: str = "none"
    parameters: Mapping[str, Any] = field(default_factory=dict)
    dimensions: Sequence[int | None] = (None,)
    seed: int = 0

    @cached_property
    def is_per_problem(self) -> bool:
        return "boundaries" in plugin_parameters("reducer", self.name)

    def sweep(
        self, branches: Sequence[Branch], ages: np.ndarray, rows: np.ndarray, boundaries: Boundaries
    ) -> Iterator[tuple[int | None, list[Reduced]]]:
        """Fit on `rows` (a mask), and yield each dimension with all the vectors reduced to it."""
        sweeps = [self._sweep_branch(branch, ages, rows, boundaries) for branch in branches]
        for dimension, *reduced in zip(self.dimensions, *sweeps, strict=True):
            yield dimension, reduced

    def _sweep_branch(
        self, branch: Branch, ages: np.ndarray, rows: np.ndarray, boundaries: Boundaries
    ) -> Iterator[Reduced]:
        plugin = load_plugin("reducer", self.name)
        size = branch.vectors.shape[1]
        smaller = [dimension for dimension in self.dimensions if dimension and dimension < size]
        inputs = branch.vectors
        # A fold's reducer is thrown away, so it may work in the much smaller coordinates.
        if (
            smaller
            and getattr(plugin, "rotation_invariant", False)
            and (rows != branch.trainable).any()
        ):
            inputs = branch.coordinates

        largest = None
        if smaller and getattr(plugin, "nested", False):
            largest = self._fit(max(smaller), inputs, ages, rows, boundaries)
        for dimension in self.dimensions:
            if dimension is not None and dimension not in smaller:
                yield Reduced(branch)  # A short vector beside long ones, in a fused system.
                continue
            reducer, outputs = largest or self._fit(dimension, inputs, ages, rows, boundaries)
            if outputs is branch.vectors:
                yield Reduced(branch)
                continue
            reduced = Branch(outputs[:, :dimension], branch.trainable)
            yield Reduced(reduced, Fitted("reducer", self.name, reducer))

    def _fit(
        self,
        dimension: int | None,
        inputs: np.ndarray,
        ages: np.ndarray,
        rows: np.ndarray,
        boundaries: Boundaries,
    ) -> tuple[Any, np.ndarray]:
        parameters = dict(self.parameters)
        if dimension is not None:
            parameters["n_components"] = dimension
        if self.is_per_problem:
            parameters["boundaries"] = boundaries
        reducer: Any = build_plugin("reducer", self.name, parameters, seed=self.seed)
        with blaming("reducer", self.name):
            reducer.fit(inputs[rows], ages[rows])
            outputs = reducer.transform(inputs)
            if not np.isfinite(outputs).all():
                raise ValueError("its output holds NaN or infinity")
        return reducer, outputs
