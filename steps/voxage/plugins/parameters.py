"""Checks on the parameters that users give to plugins."""

import math
from numbers import Integral, Real
from typing import Any

from voxage.base.errors import VoxageError


class ParameterError(VoxageError, ValueError):
    """A value that cannot work: a ValueError to scikit-learn, and a plain message to users."""


def check_number(
    name: str, value: Any, *, whole: bool = False, allow_zero: bool = False, most: float = math.inf
) -> None:
    """Refuse anything but a finite positive number."""
    number_type: Any = Integral if whole else Real
    is_number = isinstance(value, number_type) and not isinstance(value, bool)
    if is_number and math.isfinite(value) and (0 < value <= most or (allow_zero and value == 0)):
        return
    bounds = "of 0 or more" if allow_zero else "above 0"
    if most < math.inf:
        bounds += f" and at most {most:g}"
    raise ParameterError(f"{name} must be a {'whole ' * whole}number {bounds}, not {value!r}.")
