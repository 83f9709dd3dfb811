"""Signals, presets and float64 formulas for the tests of features and mixtures."""

import numpy as np
import yaml
from scipy.special import logsumexp

from voxage.base.locate import locate
from voxage.features.settings import FeatureSettings
from voxage.gmm.model import Gmm

PRESETS = ("bocklet", "htk", "kaldi")
VOWELS = [(730, 1090, 2440), (270, 2290, 3010), (300, 870, 2240), (530, 1840, 2480)]


def preset_keys(name):
    return yaml.safe_load((locate("conf") / f"mfcc_{name}.yaml").read_text())["features"]


def preset(name, **changes):
    return FeatureSettings(**preset_keys(name) | changes)


def shaped(signal, rate, response):
    """Filter by a function from frequencies to gains, and scale to a deviation of 1."""
    gains = response(np.fft.rfftfreq(len(signal), 1 / rate))
    result = np.fft.irfft(np.fft.rfft(signal) * gains, len(signal))
    return result / result.std()


def babble(rate, syllables=8, pause=0.1, seed=0):
    """Synthetic speech: fricatives and vowels, 0.25 s a syllable, over faint noise."""
    rng = np.random.default_rng(seed)
    parts = []
    for syllable in range(syllables):
        pulses = np.zeros(int(0.2 * rate))
        pulses[:: int(rate / rng.uniform(110, 220))] = 1
        formants = np.array(VOWELS[syllable % len(VOWELS)])[:, None]
        vowel = shaped(
            pulses, rate, lambda f, at=formants: (1 / (1 + 1j * (f - at) / 50)).sum(0) / (f + 300)
        )
        hiss = shaped(rng.normal(size=int(0.05 * rate)), rate, lambda f: f + 1000)
        parts += [0.03 * hiss, 0.08 * vowel, np.zeros(int(pause * rate))]
    signal = np.concatenate(parts)
    return (signal + 1e-4 * rng.normal(size=len(signal))).astype(np.float32)


def non_speech(rate, seconds=3.0, seed=0):
    """Sounds that are not speech, by name, each with a peak of 0.3."""
    rng = np.random.default_rng(seed)
    t = np.arange(int(seconds * rate)) / rate
    white = rng.normal(size=len(t))
    pink = shaped(white, rate, lambda f: (f + 1) ** -0.5)

    def tone(frequency):
        return np.sin(2 * np.pi * np.cumsum(frequency + 0 * t) / rate)

    def notes(frequencies):
        return tone(rng.choice(frequencies, int(4 * seconds) + 1)[(4 * t).astype(int)])

    gate, faint = (4 * t) % 1 < 0.6, rng.normal(size=len(t))
    sounds = {
        "white noise": white,
        "pink noise": pink,
        "brown noise": shaped(white, rate, lambda f: 1 / (f + 5)),
        "band of noise": shaped(white, rate, lambda f: (f > 300) & (f < 3400)),
        "modulated noise": white * (1 + 0.95 * tone(4)),
        "modulated pink noise": pink * (1 + tone(3)) ** 2 + 0.01 * faint,
        "bursts of noise": pink * gate,
        "hum": tone(50) + 0.003 * faint,
        "buzz": sum(tone(60 * n) / n for n in range(1, 20)),
        "low tone": tone(120),
        "tone": tone(440),
        "high tone": tone(3000),
        "tone in noise": tone(1000) + 0.1 * faint,
        "dial tone": tone(350) + tone(440),
        "square wave": np.sign(tone(220)),
        "beeps": tone(1000) * gate,
        "beeps in noise": tone(800) * gate + 0.01 * faint,
        "melody": notes([262, 330, 392, 523, 784, 1047]) * gate,
        "key tones": (notes([697, 770, 852, 941]) + notes([1209, 1336, 1477])) * gate,
        "sweep": tone(100 + (0.45 * rate - 100) * t / seconds),
        "logarithmic sweep": tone(50 * (0.45 * rate / 50) ** (t / seconds)),
        "sweep in noise": tone(200 + 3000 * t / seconds) + 0.01 * faint,
        "siren": tone(900 + 400 * tone(2)),
    }
    return {name: (0.3 * x / np.abs(x).max()).astype(np.float32) for name, x in sounds.items()}


def random_gmm(components, dimension, full, seed=0):
    """Overlapping Gaussians, far from zero and on unequal scales, as cepstra are."""
    rng = np.random.default_rng(seed)
    scale = np.geomspace(0.3, 20, dimension)
    means = scale * (30 + rng.normal(size=(components, dimension)))
    factors = scale[:, None] * rng.normal(size=(components, dimension, 3 * dimension))
    covariances = factors @ factors.transpose(0, 2, 1) / (3 * dimension)
    if not full:
        covariances = np.diagonal(covariances, axis1=1, axis2=2).copy()
    return Gmm(rng.dirichlet(np.full(components, 10)), means, covariances)


def full_covariances(gmm):
    return gmm.covariances if gmm.is_full else np.array([np.diag(v) for v in gmm.covariances])


def draw(gmm, count, seed=0):
    rng = np.random.default_rng(seed)
    chosen = rng.choice(gmm.components, count, p=gmm.weights)
    factors = np.linalg.cholesky(full_covariances(gmm))[chosen]
    noise = factors @ rng.normal(size=(count, gmm.dimension, 1))
    return (gmm.means[chosen] + noise[..., 0]).astype(np.float32)


def exact_posteriors(gmm, frames):
    """Return unpruned float64 posteriors, (T, K), and the total log-likelihood."""
    columns = []
    for weight, mean, covariance in zip(gmm.weights, gmm.means, full_covariances(gmm), strict=True):
        offsets = frames - mean
        distances = (offsets @ np.linalg.inv(covariance) * offsets).sum(axis=1)
        columns.append(
            np.log(weight) - (distances + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2
        )
    scores = np.column_stack(columns)
    totals = logsumexp(scores, axis=1, keepdims=True)
    return np.exp(scores - totals), totals.sum()
