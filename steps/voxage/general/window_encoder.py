"""From a window of speech to the pooled layers of Whisper's encoder."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import soxr

from voxage.base.records import stored
from voxage.general.settings import FRONT_END, GeneralSettings
from voxage.general.windows import Window, waveforms
from voxage.whisper import encoder as whisper
from voxage.whisper.untrained import UNTRAINED, Untrained
from voxage.whisper.weights import FOLDER_VARIABLE, Checkpoint

LAYERS = (3, 4, 5, 6, 7, 8)


@stored("window_encoder")
@dataclass(frozen=True)
class WindowEncoder:
    """Names the weights, and refuses any whose SHA-256 is not `checksum`."""

    name: str
    revision: str
    checksum: str
    layers: list[int]

    @classmethod
    def of(cls, settings: GeneralSettings) -> Self:
        checkpoint = _checkpoint(settings.encoder, settings.revision)
        checksum = whisper.register(checkpoint, max(LAYERS))
        return cls(settings.encoder, settings.revision, checksum, list(LAYERS))

    def load(self) -> whisper.Whisper:
        checkpoint = _checkpoint(self.name, self.revision)
        return whisper.load(checkpoint, max(self.layers), self.checksum)

    def encode(self, windows: Sequence[Window]) -> np.ndarray:
        """Return (windows, layers, 2, width) float16: each unit's mean and deviation over time."""
        return np.array([self.pool(waveform) for waveform in waveforms(windows, FRONT_END)])

    def pool(self, waveform: np.ndarray) -> np.ndarray:
        encoder = self.load()
        upsampled = soxr.resample(waveform, FRONT_END.sample_rate, encoder.sample_rate)
        states = encoder.states(whisper.levelled(upsampled))[np.subtract(self.layers, 1)]
        return np.stack([states.mean(axis=1), states.std(axis=1)], axis=1).astype(np.float16)


def _checkpoint(name: str, revision: str) -> Checkpoint:
    if name == UNTRAINED:
        return Untrained()
    if folder := os.environ.get(FOLDER_VARIABLE):
        return Checkpoint(str(Path(folder).expanduser()))
    return Checkpoint(name, revision)
