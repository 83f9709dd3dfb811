"""Kernels as functions of inner products, so that one Gram matrix serves them all."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from voxage.base.errors import suggestion
from voxage.base.records import stored
from voxage.plugins.parameters import ParameterError

KernelName = Literal["linear", "polynomial", "rbf", "kl"]
KERNEL_NAMES: tuple[KernelName, ...] = get_args(KernelName)


@stored("kernel", format_1="Kernel")
@dataclass(frozen=True)
class Kernel:
    """A kernel and its parameters.

    linear      x·y
    polynomial  (gamma x·y + 1) ^ degree
    rbf         exp(−gamma ‖x − y‖²)
    kl          exp(−gamma ½‖x − y‖²). For supervectors scaled by Dobry's equation 8,
                ½‖x − y‖² bounds the KL divergence between their GMMs.
    """

    name: KernelName
    gamma: float = 1.0
    degree: int = 2

    def __post_init__(self) -> None:
        if self.name not in KERNEL_NAMES:
            advice = suggestion(str(self.name), KERNEL_NAMES)
            raise ParameterError(f"there is no kernel named {self.name!r}. {advice}")

    def matrix(
        self, products: np.ndarray, row_norms: np.ndarray, column_norms: np.ndarray
    ) -> np.ndarray:
        """Return (n, m) float32 values from (n, m) inner products and squared norms (n,), (m,).

        The linear kernel returns float32 `products` themselves, not a copy.
        """
        if self.name == "linear":
            values = products
        elif self.name == "polynomial":
            values = products * float(self.gamma)
            values += 1
            values **= int(self.degree)
        else:
            values = squared_distances(products, row_norms, column_norms)
            values *= -float(self.gamma) * (0.5 if self.name == "kl" else 1.0)
            np.exp(values, out=values)
        return values.astype(np.float32, copy=False)

    def between(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return the (n, m) float32 values between (n, d) and (m, d) vectors."""
        return self.matrix(rows @ columns.T, squared_norms(rows), squared_norms(columns))


def squared_norms(vectors: np.ndarray) -> np.ndarray:
    """Return ‖x‖² for each of the (n, d) vectors."""
    return np.vecdot(vectors, vectors)


def squared_distances(
    products: np.ndarray, row_norms: np.ndarray, column_norms: np.ndarray
) -> np.ndarray:
    """Return ‖x − y‖² (n, m) from inner products and squared norms, in the products' precision."""
    distances = products * -2.0
    distances += row_norms.astype(distances.dtype)[:, None]
    distances += column_norms.astype(distances.dtype)
    return np.maximum(distances, 0, out=distances)
