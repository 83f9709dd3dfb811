"""Telling a child's voice from an adult's, with a small network that ships in the package.

It scores each voiced frame by its pitch and spectral envelope, and the scores are averaged. It
hears only the telephone band, so that it serves models of every sample rate.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from voxage.base.records import read_artifact, stored
from voxage.embed.segments import Segment
from voxage.features.frontend import extract
from voxage.features.settings import FeatureSettings

SHIPPED = Path(__file__).with_name("child_check.h5")
FEATURES = FeatureSettings(
    sample_rate=8000,
    frame_length=0.03,
    mel_bands=24,
    low_frequency=100,
    high_frequency=3700,
    cepstra=20,
    lifter=0,
    energy="c0",
    delta_order=0,
    speech_range_db=25,
)
# The columns of `voiced_frames` are the log pitch, the periodicity, the level, and then these.
ENVELOPE = slice(3, None)
# More speech than this does not improve the score.
PIECE_SECONDS, MOST_PIECES = 3.0, 3
# The score of a few frames is unreliable, so this many undecided ones are averaged with them.
UNDECIDED_FRAMES = 15


@stored("child_check")
@dataclass(frozen=True)
class ChildCheck:
    """A network with rectified hidden layers. Its output is above 3 for a plainly young voice."""

    weights: list[np.ndarray]
    biases: list[np.ndarray]

    def score(self, frames: np.ndarray) -> float:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            frames = np.maximum(frames @ weights + biases, 0)
        outputs = frames @ self.weights[-1] + self.biases[-1]
        return float(outputs.sum()) / (len(frames) + UNDECIDED_FRAMES)


def child_score(speech: Sequence[Segment], settings: FeatureSettings) -> float:
    """Positive for a child's voice, and negative for an adult's."""
    return _shipped().score(voiced_frames(_excerpts(speech, settings), settings.sample_rate))


def voiced_frames(waveforms: Iterable[np.ndarray], sample_rate: int) -> np.ndarray:
    """The network's inputs (T, 22), which do not depend on gain."""
    import soxr

    from voxage.features.pitch import track_pitch

    found = [np.zeros((0, 2 + FEATURES.cepstra))]
    for waveform in waveforms:
        samples = waveform
        if sample_rate != FEATURES.sample_rate:
            samples = soxr.resample(waveform, sample_rate, FEATURES.sample_rate)
        features = extract([samples], FEATURES)
        # A window of three shifts is centred on the tracker's next frame.
        track = np.array(track_pitch(samples, FEATURES.sample_rate))
        hertz, periodicity = track[:, 1 : 1 + len(features.speech)]
        if (voiced := features.speech & (hertz > 0)).any():
            cepstra = features.frames[voiced]
            cepstra[:, 0] -= cepstra[:, 0].mean()
            found.append(np.column_stack([np.log2(hertz[voiced]), periodicity[voiced], cepstra]))
    return np.concatenate(found, dtype=np.float32)


def _excerpts(speech: Sequence[Segment], settings: FeatureSettings) -> Iterator[np.ndarray]:
    """A few evenly spread pieces, of those that hold the most speech."""
    frames = PIECE_SECONDS / settings.frame_shift
    pieces = [part for segment in speech for part in segment.split(round(len(segment) / frames))]
    amounts = np.array([np.count_nonzero(piece.features.speech) for piece in pieces])
    for run in np.array_split(np.arange(len(pieces)), min(len(pieces), MOST_PIECES)):
        if amounts[run].any():
            yield pieces[run[amounts[run].argmax()]].waveform(settings)


@cache
def _shipped() -> ChildCheck:
    return read_artifact(SHIPPED, ChildCheck)
