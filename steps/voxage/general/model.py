"""The general model: a distribution over age, and a gender, from any speaker's windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from voxage.backend.system import Estimates
from voxage.base.records import stored
from voxage.data.groups import AgeGroups
from voxage.embed.segments import Segment
from voxage.general.calibration import Calibration
from voxage.general.scores import FIRST_ADULT, FIRST_TEEN, MEAN, Scorer, named
from voxage.general.settings import FRONT_END
from voxage.general.voices import VOICE_LAYER, split_in_two
from voxage.general.window_encoder import WindowEncoder
from voxage.general.windows import Window, cut_windows, spread_windows
from voxage.model.model import Training

SHIPPED = Path(__file__).with_name("model.h5")
# How far apart two voices lie, in deviations of one speaker's windows, and how much likelier one is
# to be a minor's: for a child and an adult, and for a hint of them.
PLAIN_TURNS, HINT_OF_TURNS = (6.5, 0.1), (3.0, 0.03)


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
        heard = np.where(named(scores)["male"] > 0, "m", "f")
        heard[ages[:, 0] < FIRST_TEEN - 0.5] = ""  # Boys and girls sound alike to the model.
        return Estimates(
            genders=np.where(genders != "", genders, heard),
            unusual=np.zeros(1, bool),
            ages=ages,
            distribution=distribution,
            probabilities=distribution.between(self.groups.boundaries),
            groups=self.groups.index(ages[:, 0]),
        )

    def hear(self, segments: Sequence[Segment]) -> ScoredWindows | None:
        """About a minute of the speech, or None if a child and an adult take turns in it.

        Windows that straddle turns blur the voices, so at a hint of two it is cut again at pauses.
        """

        def scored(at_pauses: bool) -> ScoredWindows:
            return self.score(
                spread_windows(cut_windows(segments, FRONT_END, at_pauses), FRONT_END)
            )

        windows = scored(at_pauses=False)
        if self.differ(windows, *HINT_OF_TURNS) and self.differ(scored(True), *PLAIN_TURNS):
            return None
        return windows

    def differ(self, windows: ScoredWindows, distance: float, gap: float) -> bool:
        """Say if there are two voices, and one is likelier to be a minor's by more than `gap`."""
        if len(windows) < 2:
            return False
        side, found = split_in_two(windows.voices)
        return (
            found > distance and abs(self._minor(windows[side]) - self._minor(windows[~side])) > gap
        )

    def _minor(self, windows: ScoredWindows) -> float:
        distribution = self.estimate(windows, np.array([""])).distribution
        assert distribution is not None
        return float(distribution.under(FIRST_ADULT)[0])
