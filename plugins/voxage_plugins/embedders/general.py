"""The general model's scores and layers, from which a head learns a correction to it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Self

import numpy as np
import soxr

from voxage.base.errors import VoxageError
from voxage.embed.segments import Segment
from voxage.features.frontend import extract
from voxage.general.scores import MEAN, SCORES, Scorer
from voxage.general.settings import FRONT_END
from voxage.general.window_encoder import LAYERS, WindowEncoder
from voxage.general.windows import cut_windows, spread_windows
from voxage.plugins.parameters import ParameterError
from voxage_plugins.embedders._standardise import centre_and_scale, spread_sample, standardise

if TYPE_CHECKING:
    from voxage.embed.example import Example

EXAMPLES_FOR_SCALES = 48
# Of each score: its spread among speakers, and its weight beside layers whose variance is 1 in all.
SPREADS = {"child": 0.5, "child_age": 0.2, "adult_age": 0.7, "male": 1.0, "degraded": 0.4}
WEIGHTS = {"child": 0.3, "child_age": 0.5, "adult_age": 0.5, "male": 0.1, "degraded": 0.1}


class General:
    """The general model's scores, and then the mean of each unit in some of its encoder's layers.

    The scores are far longer than any unit, so a head pays almost no penalty for using them. With
    few speakers it follows the general model, and with more it learns where that is wrong.

    Parameters
    ----------
    layers : list of int
        From 3 to 8. Later ones know more of adults' ages, and more of the words.
    model : str or None
        A general model from egs/open_age, or None for the one in the package. `fit` copies what it
        needs, so the trained model depends on neither.

    Attributes
    ----------
    encoder_, scorer_ : dict
        The fields of the general model's encoder and scorer.
    log_odds_ : array of shape (2,)
        The offset and the slope from the child score to the log odds of a minor.
    centre_, scale_ : arrays of shape (layers × width,)
    """

    needs_ubm = False

    def __init__(self, layers: Sequence[int] = (6, 7, 8), model: str | None = None) -> None:
        self.layers = list(layers) if isinstance(layers, tuple) else layers
        self.model = model
        if not isinstance(self.layers, list) or not layers or any(n not in LAYERS for n in layers):
            raise ParameterError(f"layers must list some of {list(LAYERS)}, not {layers!r}.")
        if model is not None and not isinstance(model, str):
            raise ParameterError(f"model must be the path of a general model, not {model!r}.")

    def fit(self, examples: Sequence[Example]) -> Self:
        import voxage
        from voxage.general.model import GeneralModel

        general = voxage.load(self.model).model
        if not isinstance(general, GeneralModel):
            raise VoxageError(f"{self.model} is not a general model. egs/open_age makes them.")
        self.model = None  # A trained model holds no paths.
        self.encoder_, self.scorer_ = asdict(general.encoder), asdict(general.scorer)
        self.log_odds_ = general.calibration.is_minor.weights @ [-1, 1]
        pooled = np.array(
            [self._pool(each) for each in spread_sample(examples, EXAMPLES_FOR_SCALES)]
        )
        self.centre_, self.scale_ = centre_and_scale(self._units(pooled))
        return self

    def transform(self, examples: Sequence[Example]) -> np.ndarray:
        """Return (len(examples), scores + layers × width) float32."""
        pooled = np.array([self._pool(example) for example in examples])
        scores = np.nan_to_num(Scorer(**self.scorer_).scores(pooled)) * _gains()
        units = standardise(self._units(pooled), self.centre_, self.scale_)
        return np.hstack([scores, units / np.sqrt(units.shape[1])], dtype=np.float32)

    def child_score(self, vectors: np.ndarray) -> np.ndarray:
        """The log odds (n,) that each voice is a minor's, for the range check."""
        column = list(SCORES).index("child")
        return self.log_odds_[0] + self.log_odds_[1] * vectors[:, column] / _gains()[column]

    def _units(self, pooled: np.ndarray) -> np.ndarray:
        return np.hstack([pooled[:, self.encoder_["layers"].index(n), MEAN] for n in self.layers])

    def _pool(self, example: Example) -> np.ndarray:
        """The mean (layers, 2, width) of the windows that the general model would hear."""
        rate, segments = FRONT_END.sample_rate, []
        for waveform in example.audio():
            if example.sample_rate != rate:
                waveform = soxr.resample(waveform, example.sample_rate, rate)
            segments.append(Segment.of_waveform(waveform, extract([waveform], FRONT_END), rate))
        windows = spread_windows(cut_windows(segments, FRONT_END), FRONT_END)
        if not windows:
            return np.full(self.scorer_["weights"].shape[1:], np.nan)
        seconds = [window.speech_seconds(FRONT_END) for window in windows]
        vectors = WindowEncoder(**self.encoder_).encode(windows)
        return np.average(vectors.astype(np.float32), axis=0, weights=seconds)


def _gains() -> np.ndarray:
    return np.array([WEIGHTS[name] / SPREADS[name] for name in SCORES])
