"""Fitting a reducer at every dimension of a sweep, sharing what its opt-ins allow."""

import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from voxage.backend.branches import Branch
from voxage.backend.labels import Labels
from voxage.backend.sizes import MOST_EXACT, sample_rows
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
        self, branches: Sequence[Branch], labels: Labels, rows: np.ndarray, boundaries: Boundaries
    ) -> Iterator[tuple[int | None, list[Reduced]]]:
        """Fit on `rows` (a mask), and yield each dimension with all the vectors reduced to it."""
        sweeps = [self._sweep_branch(branch, labels, rows, boundaries) for branch in branches]
        for dimension, *reduced in zip(self.dimensions, *sweeps, strict=True):
            yield dimension, reduced

    def _sweep_branch(
        self, branch: Branch, labels: Labels, rows: np.ndarray, boundaries: Boundaries
    ) -> Iterator[Reduced]:
        plugin = load_plugin("reducer", self.name)
        smaller = [size for size in self.dimensions if size and size < branch.dimension]
        inputs = branch
        # A fold's reducer is thrown away, so it may work in the much smaller coordinates.
        is_fold = (rows != branch.trainable).any() and branch.trainable.sum() <= MOST_EXACT
        if smaller and is_fold and getattr(plugin, "rotation_invariant", False):
            inputs = branch.coordinates
        sample = self._sample(labels, rows)

        largest = None
        if smaller and getattr(plugin, "nested", False):
            largest = self._fit(max(smaller), inputs, labels, sample, boundaries)
        for dimension in self.dimensions:
            if dimension is not None and dimension not in smaller:
                yield Reduced(branch)  # A short vector beside long ones, in a fused system.
                continue
            reducer, outputs = largest or self._fit(dimension, inputs, labels, sample, boundaries)
            if outputs is None:
                yield Reduced(branch)
                continue
            reduced = Branch(outputs[:, :dimension], branch.trainable)
            yield Reduced(reduced, Fitted("reducer", self.name, reducer))

    def _sample(self, labels: Labels, rows: np.ndarray) -> np.ndarray:
        """The indices to learn from. A reducer that compares a speaker's examples gets them all."""
        if rows.sum() <= MOST_EXACT or not takes_groups(load_plugin("reducer", self.name)):
            return sample_rows(rows, MOST_EXACT, self.seed)
        speaker_of = np.unique(labels.speakers[rows], return_inverse=True)[1]
        turns = np.random.default_rng(self.seed).permutation(speaker_of.max() + 1)[speaker_of]
        return np.sort(np.flatnonzero(rows)[turns.argsort(kind="stable")[:MOST_EXACT]])

    def _fit(
        self,
        dimension: int | None,
        inputs: Branch,
        labels: Labels,
        rows: np.ndarray,
        boundaries: Boundaries,
    ) -> tuple[Any, np.ndarray | None]:
        """The reducer, and its output for every row: None if it hands its input back."""
        parameters = dict(self.parameters)
        if dimension is not None:
            parameters["n_components"] = dimension
        if self.is_per_problem:
            parameters["boundaries"] = boundaries
        reducer: Any = build_plugin("reducer", self.name, parameters, seed=self.seed)

        def transform(vectors: np.ndarray) -> np.ndarray:
            outputs = reducer.transform(vectors)
            if not np.isfinite(outputs).all():
                raise ValueError("its output holds NaN or infinity")
            return outputs

        with blaming("reducer", self.name):
            fit_reducer(reducer, inputs.take(rows), labels.ages[rows], labels.speakers[rows])
            first = inputs.take(rows[:1])
            if transform(first) is first and np.array_equal(first, inputs.take(rows[:1])):
                return reducer, None
            return reducer, inputs.mapped(transform, np.arange(len(inputs)))


def takes_groups(reducer: Any) -> bool:
    return "groups" in inspect.signature(reducer.fit).parameters


def fit_reducer(reducer: Any, vectors: np.ndarray, ages: np.ndarray, speakers: np.ndarray) -> None:
    """A reducer whose `fit` has a `groups` parameter gets each vector's speaker in it."""
    reducer.fit(vectors, ages, **({"groups": speakers} if takes_groups(reducer) else {}))
