"""Baum-Welch statistics: all that EM, MAP and i-vectors need to know of a set of frames."""

from dataclasses import dataclass

import numpy as np

from voxage.gmm.model import Gmm
from voxage.gmm.monomials import SecondOrder


@dataclass(frozen=True, eq=False)
class Statistics:
    """Posterior-weighted sums in float64, about zero and not about the components' means."""

    occupancy: np.ndarray  # Σ γ, (K,)
    first: np.ndarray  # Σ γ x, (K, D)
    second: np.ndarray | None  # Σ γ x², (K, D), or Σ γ x x', (K, D, D)
    log_likelihood: float  # The total over the frames.
    frames: int

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.occupancy + other.occupancy,
            self.first + other.first,
            None if self.second is None or other.second is None else self.second + other.second,
            self.log_likelihood + other.log_likelihood,
            self.frames + other.frames,
        )


def accumulate(gmm: Gmm, frames: np.ndarray, second_order: SecondOrder = "none") -> Statistics:
    """Return the statistics of (T, D) frames. Memory does not depend on T."""
    from voxage.gmm.kernel import sum_monomials

    if frames.ndim != 2 or frames.shape[1] != gmm.dimension:
        raise ValueError(f"frames of shape {frames.shape} for a model of dimension {gmm.dimension}")
    sums, log_likelihood = sum_monomials(gmm, frames, gmm.monomials.count(second_order))
    return Statistics(*gmm.monomials.moments(sums, second_order), log_likelihood, len(frames))
