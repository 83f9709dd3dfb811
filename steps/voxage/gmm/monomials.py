"""The change of basis that makes every mixture, diagonal or full, one matrix product.

Write φ(z) = [1, zᵢ, zᵢ², zᵢ zⱼ for i < j]. A Gaussian's log density is linear in φ, and its
statistics are the posterior-weighted sum of φ. Diagonal models and lower orders use a prefix of φ.
The frame is standardised first, z = (x − centre) / scale, or float32 would cancel its digits away.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

SecondOrder = Literal["none", "diagonal", "full"]


@dataclass(frozen=True, eq=False)
class Monomials:
    centre: np.ndarray  # (D,)
    scale: np.ndarray  # (D,)

    def count(self, second_order: SecondOrder) -> int:
        """Return the length of the prefix of φ that holds these orders."""
        dimension = len(self.centre)
        squares = {"none": 0, "diagonal": dimension, "full": dimension * (dimension + 1) // 2}
        return 1 + dimension + squares[second_order]

    def log_density_coefficients(
        self, weights: np.ndarray, means: np.ndarray, whitening: np.ndarray
    ) -> np.ndarray:
        """Return (monomials, K) such that φ(z) times it is log(wᵢ N(x; μᵢ, Σᵢ))."""
        offsets = (means - self.centre) / self.scale
        factors = whitening * self.scale
        if whitening.ndim == 3:
            precisions = factors.transpose(0, 2, 1) @ factors
            linear = (precisions @ offsets[:, :, None])[:, :, 0]
            rows, columns = self._pairs()
            quadratic = np.where(rows == columns, -0.5, -1) * precisions[:, rows, columns]
            whitening = np.diagonal(whitening, axis1=1, axis2=2)
        else:
            linear, quadratic = factors**2 * offsets, -0.5 * factors**2
        normaliser = np.log(whitening / np.sqrt(2 * np.pi)).sum(axis=1)
        constant = np.log(weights) + normaliser - 0.5 * (linear * offsets).sum(axis=1)
        return np.column_stack([constant, linear, quadratic]).T

    def moments(
        self, sums: np.ndarray, second_order: SecondOrder
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Turn (K, monomials) sums of φ(z) into sums of 1, of x, and of x² or x x'."""
        dimension = len(self.centre)
        occupancy = sums[:, 0].copy()
        centred = sums[:, 1 : 1 + dimension] * self.scale
        first = centred + occupancy[:, None] * self.centre
        products = sums[:, 1 + dimension : self.count(second_order)]
        if second_order == "none":
            return occupancy, first, None
        if second_order == "diagonal":
            return occupancy, first, products * self.scale**2 + (centred + first) * self.centre
        rows, columns = self._pairs()
        packed = products * (self.scale[rows] * self.scale[columns])
        packed += centred[:, rows] * self.centre[columns] + first[:, columns] * self.centre[rows]
        place = np.empty((dimension, dimension), np.intp)
        place[rows, columns] = place[columns, rows] = np.arange(len(rows))
        return occupancy, first, packed.take(place, axis=1)

    def _pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """Return i and j of each product zᵢ zⱼ in φ, one diagonal after another."""
        rows, columns = np.triu_indices(len(self.centre))
        order = np.argsort(columns - rows, kind="stable")
        return rows[order], columns[order]
