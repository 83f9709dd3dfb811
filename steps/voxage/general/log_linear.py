"""A log-linear model of which bin holds a value, fitted to labels that may each cover several."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from voxage.base.records import stored

PENALTY = 1e-5


@stored("log_linear")
@dataclass(frozen=True)
class LogLinear:
    """P(bin) ∝ exp(prior[bin] + t × inputs · weights[:, bin]), where t = exp(evidence · sharpness).

    The evidence can only say how far to move from the prior. It cannot favour a bin, as it would
    learn to if, say, the children's recordings were the longer ones.
    """

    prior: np.ndarray
    weights: np.ndarray
    sharpness: np.ndarray

    def probabilities(self, inputs: np.ndarray, evidence: np.ndarray) -> np.ndarray:
        """Return (n, bins) for `inputs` (n, d) and `evidence` (n, e)."""
        sharpened = inputs * np.exp(evidence @ self.sharpness)[:, None]
        return _softmax(self.prior + sharpened @ self.weights)

    @classmethod
    def fit(
        cls,
        inputs: np.ndarray,
        evidence: np.ndarray,
        covered: np.ndarray,
        weights: np.ndarray,
        basis: np.ndarray,
        prior: np.ndarray,
    ) -> Self:
        """Maximise the likelihood of the bins (n, bins) that each label has `covered`.

        Each input's weights are a combination of the rows of `basis` (b, bins).
        """
        from scipy.optimize import minimize

        shares = weights / weights.sum()
        # Whitening makes the penalty fair to all the inputs, and the search quick.
        moments = (inputs.T * shares) @ inputs
        whitening = np.linalg.inv(np.linalg.cholesky(moments + 1e-8 * np.eye(len(moments)))).T
        white, size = inputs @ whitening, inputs.shape[1] * len(basis)

        def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            mixing, sharpness = parameters[:size].reshape(-1, len(basis)), parameters[size:]
            sharpened = white * np.exp(evidence @ sharpness)[:, None]
            logits = sharpened @ mixing @ basis
            probabilities = _softmax(prior + logits) + 1e-30
            inside = probabilities * covered
            likelihood = inside.sum(axis=1)
            slopes = (probabilities - inside / likelihood[:, None]) * shares[:, None]
            gradient = np.append(
                sharpened.T @ slopes @ basis.T, np.vecdot(slopes, logits) @ evidence
            )
            value = PENALTY * parameters @ parameters - shares @ np.log(likelihood)
            return value, gradient + 2 * PENALTY * parameters

        bounds = [(None, None)] * size + [(-2, 2)] * evidence.shape[1]
        found = minimize(loss, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds).x
        return cls(prior, whitening @ found[:size].reshape(-1, len(basis)) @ basis, found[size:])


def smooth_basis(values: np.ndarray, degree: int) -> np.ndarray:
    """Orthogonal polynomials (degree, bins) in the bins' `values`, with a variance of 1."""
    powers = np.vander(values - values.mean(), degree + 1, increasing=True)
    return np.linalg.qr(powers)[0].T[1:] * np.sqrt(len(values))


def _softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)
