"""Half-open age groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from voxage.base.records import stored


@stored("age_groups", format_1="AgeGroups")
@dataclass(frozen=True)
class AgeGroups:
    """Groups split at `edges`: (26, 55) gives under 26, [26, 55), and 55 and over.

    `whole_years` says that the labels are completed years, which moves the boundaries.
    """

    edges: Sequence[float]
    whole_years: bool = False

    @property
    def names(self) -> list[str]:
        """Such as <7, 7, 9..10 and 11+. A spreadsheet would read 9-10 as a date."""
        inner = [_span_name(low, high) for low, high in pairwise(self.edges)]
        return [f"<{self.edges[0]:g}", *inner, f"{self.edges[-1]:g}+"]

    @property
    def boundaries(self) -> np.ndarray:
        """Where one group's labels end and the next one's begin: 25.5 for whole years."""
        edges = np.asarray(self.edges, dtype=float)
        return np.ceil(edges) - 0.5 if self.whole_years else edges

    def index(self, ages: ArrayLike) -> np.ndarray:
        """The group of each predicted age: with whole-year labels, 6.8 counts as 7."""
        return np.searchsorted(self.boundaries, ages, side="right")

    def of_labels(self, ages: ArrayLike) -> np.ndarray:
        """The group of each true age: a child of 6.8 is under 7, whatever the other labels are."""
        return np.searchsorted(self.edges, ages, side="right")


def are_whole_years(ages: ArrayLike) -> bool:
    """Say if most labels are completed years. A few exact ones among them change nothing."""
    whole = np.asarray(ages, dtype=float) % 1 == 0
    return bool(whole.sum() > 2 * (~whole).sum())


def _span_name(low: float, high: float) -> str:
    if low % 1 or high % 1:
        return f"{low:g}..<{high:g}"
    return f"{low:g}" if high - low == 1 else f"{low:g}..{high - 1:g}"
