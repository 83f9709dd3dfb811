"""Pooled layers of a pretrained speech model."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np
import soxr

from voxage.base.atomic import write_text
from voxage.base.download import cache_folder
from voxage.base.errors import VoxageError
from voxage.plugins.parameters import ParameterError
from voxage.whisper import encoder as whisper
from voxage.whisper.weights import FOLDER_VARIABLE, Checkpoint
from voxage_plugins.embedders._standardise import (
    centre_and_scale,
    opening,
    spread_sample,
    standardise,
)

if TYPE_CHECKING:
    from voxage.embed.example import Example
    from voxage_plugins.embedders._wav2vec2 import Wav2Vec2

WAV2VEC2_FAMILY = ("wav2vec2", "hubert", "wavlm", "unispeech-sat", "data2vec-audio")
EXAMPLES_FOR_SCALES, SECONDS_FOR_SCALES = 32, 30
# Short windows keep attention cheap, and give a crop nearly the context of a whole recording.
LONGEST_WINDOW_SECONDS, SHORTEST_WINDOW_SECONDS = 6.0, 0.1
PAUSE_DB = 25  # A window this far below the loudest of its waveform holds no speech.


class Encoder:
    """The mean and deviation over time of each unit in some layers of a speech model.

    Parameters
    ----------
    model : str
        A Whisper or wav2vec 2.0-family model: its name on Hugging Face, or a folder. `fit`
        shortens a folder to its last name, because a trained model holds no paths.
    layers : list of int
        The transformer layers to pool, counted from 1. Later ones are never run.

    Attributes
    ----------
    checksum_ : str
        SHA-256 of the weights that are used. They are not stored, and others are refused.
    revision_ : str or None
        The commit on Hugging Face, or None for a folder.
    quantised_ : bool
        Whether Whisper runs in int8. Models of format 1 lack this, and run in float32.
    centre_, scale_ : arrays of shape (2 × len(layers) × width,)
    """

    needs_ubm = False
    quantised_ = False

    def __init__(
        self, model: str = "openai/whisper-base", layers: Sequence[int] = (2, 3, 4, 5)
    ) -> None:
        self.model = model
        self.layers = list(layers) if isinstance(layers, tuple) else layers
        if not isinstance(model, str) or not model.strip():
            raise ParameterError(
                f"model must be a name on Hugging Face or a folder, not {model!r}."
            )
        is_list = isinstance(self.layers, list) and len(layers) > 0
        if not is_list or not all(
            type(n) is int and n > 0 and layers.count(n) == 1 for n in layers
        ):
            raise ParameterError(
                f"layers must list different whole numbers from 1, such as [2, 3], not {layers!r}."
            )

    def fit(self, examples: Sequence[Example]) -> Self:
        folder = Path(self.model).expanduser().resolve()
        if folder.is_dir():
            checkpoint = Checkpoint(str(folder))
        else:
            checkpoint = Checkpoint(self.model, _newest_revision(self.model))
        depth = max(self.layers)
        self.revision_, self.quantised_ = checkpoint.revision, _is_whisper(checkpoint, depth)
        if self.quantised_:
            self.checksum_ = whisper.register(checkpoint, depth)
        else:
            self.checksum_ = _wav2vec2(checkpoint, depth).checksum
        if folder.is_dir():
            self.model = folder.name
            write_text(self._folder_note(), str(folder))

        model = self._trained_with()
        vectors = [
            self._pool(model, opening(example, SECONDS_FOR_SCALES), example.sample_rate)
            for example in spread_sample(examples, EXAMPLES_FOR_SCALES)
        ]
        self.centre_, self.scale_ = centre_and_scale(np.array(vectors))
        return self

    def transform(self, examples: Sequence[Example]) -> np.ndarray:
        """Return (len(examples), 2 × len(layers) × width) float32."""
        model = self._trained_with()
        vectors = [self._pool(model, example.audio(), example.sample_rate) for example in examples]
        return standardise(np.array(vectors), self.centre_, self.scale_)

    def _pool(
        self, model: whisper.Whisper | Wav2Vec2, waveforms: Iterable[np.ndarray], rate: int
    ) -> np.ndarray:
        """Windows run one at a time and unpadded, so that none can affect another."""
        frames, (sums, squares) = 0, np.zeros((2, len(self.layers), model.width))
        for waveform in waveforms:
            resampled = soxr.resample(waveform, rate, model.sample_rate)
            for window in _windows(resampled, model.sample_rate):
                states = model.states(window)[np.subtract(self.layers, 1)].astype(np.float64)
                frames += states.shape[1]
                sums += states.sum(axis=1)
                squares += np.einsum("ltw,ltw->lw", states, states)
        means, mean_squares = np.array([sums, squares]) / (frames or math.nan)
        return np.concatenate([means, np.sqrt(np.maximum(mean_squares - means**2, 0))]).ravel()

    def _trained_with(self) -> whisper.Whisper | Wav2Vec2:
        """Find the weights that `fit` used: where the user says, or else where they were."""
        fix = f"Set {FOLDER_VARIABLE} to a folder with the weights that it was trained with."
        source, revision = os.environ.get(FOLDER_VARIABLE), None
        if not source and self.revision_:
            source, revision = self.model, self.revision_
        elif not source and self._folder_note().is_file():
            source = self._folder_note().read_text(encoding="utf-8")
        checkpoint, depth = Checkpoint(source or "", revision), max(self.layers)
        if whisper.is_cached(self.checksum_, self.quantised_):
            return whisper.load(checkpoint, depth, self.checksum_, self.quantised_)
        if not source or not (revision or Path(source).is_dir()):
            missing = (
                f"there is no folder {source}" if source else "it is not known on this machine"
            )
            raise VoxageError(f"this model needs the encoder '{self.model}', but {missing}. {fix}")
        if _is_whisper(checkpoint, depth):
            return whisper.load(checkpoint, depth, self.checksum_, self.quantised_)
        model = _wav2vec2(checkpoint, depth)
        if model.checksum != self.checksum_:
            raise VoxageError(
                f"this model needs the encoder '{self.model}' with checksum "
                f"{self.checksum_[:12]}, but {source} has {model.checksum[:12]}. {fix}"
            )
        return model

    def _folder_note(self) -> Path:
        """The file, in the user's cache, that says where a folder with these weights is."""
        return cache_folder() / "encoders" / Path(self.checksum_).name


def _windows(waveform: np.ndarray, rate: int) -> Iterator[np.ndarray]:
    """Cut into equal windows, drop the pauses, and bring the others to one level."""
    waveform = np.pad(waveform, (0, max(0, int(SHORTEST_WINDOW_SECONDS * rate) - len(waveform))))
    windows = np.array_split(waveform, math.ceil(len(waveform) / rate / LONGEST_WINDOW_SECONDS))
    levels = [float(window.std()) for window in windows]
    for window, level in zip(windows, levels, strict=True):
        if level > max(levels) * 10 ** (-PAUSE_DB / 20):
            yield whisper.levelled(window)


def _newest_revision(name: str) -> str:
    from huggingface_hub import hf_hub_download

    try:
        # The cache keeps each file in a folder named for its commit.
        return Path(hf_hub_download(name, "config.json")).parent.name
    except (OSError, ValueError) as error:
        raise VoxageError(
            f"the encoder's model '{name}' is not a folder, and Hugging Face did not supply it. "
            "Check the name and the network, or give a downloaded folder's full path."
        ) from error


@cache
def _is_whisper(checkpoint: Checkpoint, depth: int) -> bool:
    """Refuse a model of another family, or with too few layers."""
    config = checkpoint.config()
    family = config.get("model_type")
    if family not in ("whisper", *WAV2VEC2_FAMILY):
        raise VoxageError(
            f"'{checkpoint.source}' is a {family} model. The encoder embedder takes whisper, "
            f"{', '.join(WAV2VEC2_FAMILY)}."
        )
    layers = config.get("encoder_layers" if family == "whisper" else "num_hidden_layers", depth)
    if depth > layers:
        raise VoxageError(
            f"the encoder's layers include {depth}, but '{checkpoint.source}' has only {layers}. "
            "Set layers to numbers from 1 to that."
        )
    return family == "whisper"


def _wav2vec2(checkpoint: Checkpoint, depth: int) -> Wav2Vec2:
    if not (find_spec("torch") and find_spec("transformers")):
        raise VoxageError(
            f"'{checkpoint.source}' is not a Whisper model, so it needs PyTorch and Transformers. "
            "Run pip install torch transformers, or in a checkout, steps/setup_venv.py encoder"
        )
    from voxage_plugins.embedders._wav2vec2 import load

    return load(checkpoint.source, checkpoint.revision, depth)
