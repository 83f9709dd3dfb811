"""GMM supervectors: the stacked parameters of a speaker's model, adapted from the UBM."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from voxage.base.errors import VoxageError, listing
from voxage.gmm.estimate import PARAMETERS, em_adapt, map_adapt
from voxage.gmm.model import Gmm
from voxage_plugins.embedders._standardise import spread_sample

if TYPE_CHECKING:
    from voxage.embed.example import Example

PARAMETER_OF_PART = {"means": "means", "weights": "weights", "variances": "covariances"}
EXAMPLES_FOR_SCALES = 100


class Supervector:
    """The embedding of Bocklet et al. (2008) and Dobry et al. (2009).

    Parameters
    ----------
    adaptation : "map" or "em"
        One step of MAP adaptation, or `em_iterations` of EM that start from the UBM.
    adapt : list of "weights", "means" and "covariances", or None
        What the speaker's model may change. None is whatever `parts` holds.
    relevance_factor : float
        The number of frames at which MAP trusts a component's data as much as the UBM.
    em_iterations : int
    parts : list of "means", "weights" and "variances"
        What is stacked, in this order: K × D, K and K × D values.
    scaling : "kl" or "raw"
        "kl" gives offsets from the UBM whose squared distances approximate twice the models' KL
        divergence. For the means that is Dobry's equation 8. "raw" gives the parameters.

    Attributes
    ----------
    part_scales_ : array of shape (len(parts),)
        Factors that give every part the total variance of the first, on the training examples.
    """

    def __init__(
        self,
        adaptation: str = "map",
        adapt: Sequence[str] | None = None,
        relevance_factor: float = 16.0,
        em_iterations: int = 5,
        parts: Sequence[str] = ("means",),
        scaling: str = "kl",
    ) -> None:
        self.adaptation = adaptation
        self.adapt = list(adapt) if isinstance(adapt, tuple) else adapt
        self.relevance_factor = relevance_factor
        self.em_iterations = em_iterations
        self.parts = list(parts) if isinstance(parts, tuple) else parts
        self.scaling = scaling
        if problems := self._problems():
            raise VoxageError(listing("The supervector embedder's settings cannot work:", problems))

    def fit(self, examples: Sequence[Example]) -> Self:
        self.part_scales_ = np.ones(len(self.parts))
        if len(self.parts) > 1 and len(examples) > 1:
            sample = list(map(self._parts_of, spread_sample(examples, EXAMPLES_FOR_SCALES)))
            spreads = np.array([np.var(part, axis=0).sum() for part in zip(*sample, strict=True)])
            # A part can be constant, as the one weight of a single Gaussian is.
            varied = spreads > 1e-20
            self.part_scales_[varied] = np.sqrt(spreads[varied.argmax()] / spreads[varied])
        return self

    def transform(self, examples: Sequence[Example]) -> np.ndarray:
        """Return (len(examples), d) float32."""
        vectors = []
        for example in examples:
            parts = zip(self.part_scales_, self._parts_of(example), strict=True)
            vectors.append(
                np.concatenate([scale * part for scale, part in parts], dtype=np.float32)
            )
        return np.array(vectors)

    def _parts_of(self, example: Example) -> list[np.ndarray]:
        ubm, stacked = example.ubm, [PARAMETER_OF_PART[part] for part in self.parts]
        if self.adaptation == "map":
            model = map_adapt(ubm, example.statistics, self.relevance_factor, self.adapt or stacked)
        else:
            model = em_adapt(ubm, example.features, self.em_iterations, self.adapt or stacked)
        if self.scaling == "raw":
            return [getattr(model, part).ravel() for part in self.parts]
        return [_kl_offset(part, model, ubm).ravel() for part in self.parts]

    def _problems(self) -> list[str]:
        problems = []
        if self.adaptation not in ("map", "em"):
            problems.append(f"adaptation is {self.adaptation!r}; choose map or em")
        if self.scaling not in ("kl", "raw"):
            problems.append(f"scaling is {self.scaling!r}; choose kl or raw")
        factor = self.relevance_factor
        if isinstance(factor, bool) or not (
            isinstance(factor, int | float) and 0 < factor < math.inf
        ):
            problems.append(f"relevance_factor is {factor!r}; give a number above 0")
        if type(self.em_iterations) is not int or self.em_iterations < 1:
            problems.append(f"em_iterations is {self.em_iterations!r}; give a whole number from 1")
        lists = _list_problems("parts", self.parts, tuple(PARAMETER_OF_PART))
        if self.adapt is not None:
            lists += _list_problems("adapt", self.adapt, PARAMETERS)
        if lists or self.adapt is None:
            return problems + lists
        return problems + [
            f"parts has {part}, which would be the UBM's for every speaker; "
            f"add {PARAMETER_OF_PART[part]} to adapt"
            for part in self.parts
            if PARAMETER_OF_PART[part] not in self.adapt
        ]


def _kl_offset(part: str, model: Gmm, ubm: Gmm) -> np.ndarray:
    root_weights = np.sqrt(ubm.weights)
    if part == "means":
        return root_weights[:, None] * ubm.whiten(model.means - ubm.means)
    if part == "weights":
        return 2 * (np.sqrt(model.weights) - root_weights)
    return root_weights[:, None] * np.log(model.variances / ubm.variances) / np.sqrt(2)


def _list_problems(name: str, value: Any, known: tuple[str, ...]) -> list[str]:
    is_list = isinstance(value, list) and len(value) > 0
    if is_list and all(item in known and value.count(item) == 1 for item in value):
        return []
    return [f"{name} is {value!r}; give a list of one or more of [{', '.join(known)}], each once"]
