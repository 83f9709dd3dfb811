"""A plugin's instance, with the name under which a model file finds its class again."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from voxage.errors import VoxageError
from voxage.plugins.registry import Kind


@dataclass(frozen=True)
class Fitted:
    kind: Kind
    name: str
    estimator: Any


@contextmanager
def blaming(kind: Kind, name: str) -> Iterator[None]:
    """Turn the errors by which estimators refuse parameters or data into ones that name them."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise VoxageError(f"The {kind} '{name}' failed: {error}") from error
