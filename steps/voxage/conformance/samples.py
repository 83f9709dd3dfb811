"""Small seeded inputs on which to try a plugin."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from voxage.embed.example import Example


def sample_vectors(count: int = 48, dimension: int = 80) -> tuple[np.ndarray, np.ndarray]:
    """Return (count, dimension) float32 vectors that depend on age, and the (count,) ages."""
    random = np.random.default_rng(0)
    ages = np.resize(random.uniform(18, 80, count // 2), count)  # Two examples of each speaker.
    # Spreads that differ keep the principal axes distinct, and so comparable between fits.
    vectors = random.normal(size=(count, dimension)) / np.arange(1, dimension + 1) ** 0.5
    vectors += np.outer(ages / ages.std(), random.normal(size=dimension) / dimension**0.5)
    return (vectors / vectors.std(axis=0).sum() * 4).astype(np.float32), ages


def sample_speakers(ages: np.ndarray) -> np.ndarray:
    """The (count,) speakers' ids that go with `sample_vectors`."""
    return np.char.add("speaker", np.unique(ages, return_inverse=True)[1].astype(str))


def sample_examples(count: int = 8) -> "list[Example]":
    """Return examples of 3 s and more of synthetic syllables, with a small UBM of their own."""
    from voxage.embed.example import Example
    from voxage.features.frontend import extract
    from voxage.features.normalise import normalise
    from voxage.features.settings import FeatureSettings
    from voxage.gmm.settings import UbmSettings
    from voxage.gmm.train import train_ubm

    settings = FeatureSettings()
    waveforms = [_syllables(index, settings.sample_rate) for index in range(count)]
    features = [extract([waveform], settings) for waveform in waveforms]
    frames = np.concatenate([normalise(one.frames[one.speech], settings) for one in features])
    ubm = train_ubm(frames, UbmSettings(components=8, iterations=2), seed=0)
    return [Example.from_waveform(waveform, settings, ubm) for waveform in waveforms]


def _syllables(voice: int, sample_rate: int) -> np.ndarray:
    """A buzz with a moving pitch and formant, switched on and off three times a second."""
    time = np.arange(int((3 + voice / 4) * sample_rate)) / sample_rate
    pitch = (120 + 20 * voice) * (1 + 0.1 * np.sin(2 * time + voice))
    phase = 2 * np.pi * np.cumsum(pitch) / sample_rate
    formant = 1200 + 700 * np.sin(7 * time + voice)
    buzz = sum(np.sin(k * phase) / (1 + np.abs(k * pitch - formant) / 200) for k in range(1, 25))
    envelope = np.maximum(np.sin(6 * np.pi * time) + 0.5, 0)
    noise = np.random.default_rng(voice).normal(scale=3e-4, size=len(time))
    return (0.05 * envelope * buzz + noise).astype(np.float32)
