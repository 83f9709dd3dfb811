"""Finding a bad value of a parameter before a run starts, though estimators check them in `fit`."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier

from voxage.backend.kernel_machine import has_dual
from voxage.backend.objectives import Candidate
from voxage.backend.reduction import fit_reducer
from voxage.backend.settings import ReducerSettings
from voxage.conformance.samples import sample_speakers, sample_vectors
from voxage.plugins.fitted import blaming
from voxage.plugins.parameters import ParameterError
from voxage.plugins.registry import Kind, build_plugin


def check_reducer(settings: ReducerSettings) -> None:
    sized = {"n_components": 2} if settings.name != "none" else {}
    reducer = build_plugin("reducer", settings.name, settings.parameters | sized, seed=0)
    if settings.parameters:
        vectors, ages = sample_vectors()
        with _refusing_bad_values("reducer", settings.name):
            fit_reducer(reducer, vectors, ages, sample_speakers(ages))


def check_candidate(candidate: Candidate) -> None:
    vectors, ages = sample_vectors()
    estimator: Any = clone(candidate.estimator)
    targets = (ages - ages.mean()) / ages.std()
    if is_classifier(estimator):
        targets = np.sign(targets)
    with _refusing_bad_values("classifier", candidate.plugin):
        if has_dual(type(estimator)):  # This checks as much, and loads no solver.
            estimator.kernel_function()
            estimator.dual(targets)
        else:
            estimator.fit(vectors, targets)


@contextmanager
def _refusing_bad_values(kind: Kind, name: str) -> Iterator[None]:
    """scikit-learn's error for a bad value is a TypeError. Others may be the sample's fault."""
    with blaming(kind, name), warnings.catch_warnings(action="ignore"):
        try:
            yield
        except (ParameterError, TypeError):
            raise
        except ValueError:
            pass
