"""The general model: a distribution over age, and a gender, from any speaker's windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxage.backend.system import Estimates
from voxage.base.records import stored
from voxage.data.groups import AgeGroups
from voxage.general.calibration import Calibration
from voxage.general.scores import FIRST_ADULT, MEAN, Scorer, named
from voxage.general.settings import FRONT_END
from voxage.general.voices import VOICE_LAYER, split_in_two
from voxage.general.window_encoder import WindowEncoder
from voxage.general.windows import Window
from voxage.model.model import Training

SHIPPED = Path(__file__).with_name("model.h5")
# Two voices lie this far apart, in deviations of one speaker's windows.
TWO_VOICES = 5.5
# Of a child and an adult, the one is likelier to be a minor by this much.
MINOR_GAP = 0.2


@dataclass(frozen=True)
class ScoredWindows:
    """`scores` (n, scores), `voices` (n, d) in the voice space, and `seconds` (n,) of speech."""

    scores: np.ndarray
    voices: np.ndarray
    seconds: np.ndarray

    def __len__(self) -> int:
        return len(self.seconds)

    def __getitem__(self, rows: np.ndarray | slice) -> "ScoredWindows":
        return ScoredWindows(self.scores[rows], self.voices[rows], self.seconds[rows])


@stored("general_model")
@dataclass(frozen=True)
class GeneralModel:
    """It holds only sums over many speakers, and no speaker's vector."""

    encoder: WindowEncoder
    scorer: Scorer
    calibration: Calibration
    voice_space: np.ndarray
    groups: AgeGroups
    training: Training

    gives_gender = has_groups = has_distribution = True

    def score(self, windows: Sequence[Window]) -> ScoredWindows:
        vectors = self.encoder.encode(windows)
        voices = vectors[:, self.encoder.layers.index(VOICE_LAYER), MEAN] @ self.voice_space
        seconds = np.array([window.speech_seconds(FRONT_END) for window in windows])
        return ScoredWindows(self.scorer.scores(vectors), voices, seconds)

    def estimate(self, windows: ScoredWindows, genders: np.ndarray) -> Estimates:
        """One row, for all the windows. `genders` (1,) holds the gender, or an empty string."""
        seconds = windows.seconds.sum(keepdims=True)
        scores = (windows.seconds @ windows.scores / seconds)[None]
        distribution = self.calibration.distribution(scores, seconds)
        ages = distribution.summary()
        return Estimates(
            genders=np.where(genders != "", genders, np.where(named(scores)["male"] > 0, "m", "f")),
            unusual=np.zeros(1, bool),
            ages=ages,
            distribution=distribution,
            probabilities=distribution.between(self.groups.boundaries),
            groups=self.groups.index(ages[:, 0]),
        )

    def has_child_and_adult(self, windows: ScoredWindows) -> bool:
        """Say if the windows hold two voices, of which one is a child's and one an adult's."""
        if len(windows) < 2:
            return False
        side, distance = split_in_two(windows.voices)
        if distance < TWO_VOICES:
            return False
        first, second = (self._minor(windows[rows]) for rows in (side, ~side))
        return abs(first - second) > MINOR_GAP

    def _minor(self, windows: ScoredWindows) -> float:
        distribution = self.estimate(windows, np.array([""])).distribution
        assert distribution is not None
        return float(distribution.under(FIRST_ADULT)[0])
