"""Synthetic noises. Each is a loop that joins up with itself, at no particular level."""

from functools import cache

import numpy as np

from voxage.audio.degradation import Noise

MAX_LOOP_SAMPLES = 1 << 18
# Power goes as frequency to these exponents, down to where a microphone stops following it.
SLOPES, FLAT_BELOW_HZ = {"white": 0, "pink": -1, "brown": -2, "blue": 1}, 50
SYLLABLE_SECONDS, SYLLABLES = 0.25, 128


def make_noise(kind: Noise, length: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """A float32 loop, long enough that `length` samples of it are not heard to repeat."""
    if kind == "hum":
        return _hum(rate, rng)
    size = min(1 << max(length, rate).bit_length(), MAX_LOOP_SAMPLES)
    if kind == "babble":
        return _babble(size, rate, rng)
    octaves = _octaves(size, rate)
    if kind != "shaped":
        return _with_spectrum(np.exp2(octaves * (SLOPES[kind] / 2)), rng)
    # As from fans, traffic or rain: a spectrum with a tilt and bumps, and a level that drifts.
    knots = np.arange(10)
    decibels = rng.uniform(-6, 1) * knots + rng.normal(0, 4, len(knots))
    noise = _with_spectrum(np.interp(octaves, knots, 10 ** (decibels / 20)), rng)
    drift = 10 ** (rng.normal(0, rng.uniform(0, 4), 2 * size // rate + 1) / 20)
    steps = np.linspace(0, len(drift), size // 64, endpoint=False)
    gains = np.interp(steps, np.arange(len(drift)), drift, period=len(drift))
    return noise * gains.astype(np.float32).repeat(64)


@cache
def _octaves(size: int, rate: int) -> np.ndarray:
    return np.log2(np.maximum(np.fft.rfftfreq(size, 1 / rate) / FLAT_BELOW_HZ, 1), dtype=np.float32)


def _with_spectrum(amplitudes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The sum of so many sinusoids in random phases is Gaussian."""
    phases = rng.random(len(amplitudes), np.float32) * np.float32(2 * np.pi)
    spectrum = np.empty(len(amplitudes), np.complex64)
    spectrum.real, spectrum.imag = amplitudes * np.cos(phases), amplitudes * np.sin(phases)
    spectrum[0] = 0
    return np.fft.irfft(spectrum)


def _hum(rate: int, rng: np.random.Generator) -> np.ndarray:
    """A second of the mains frequency and its harmonics."""
    amplitudes = np.zeros(rate // 2 + 1)
    mains = rng.choice([50, 60])
    harmonics = amplitudes[mains::mains]
    numbers = np.arange(1, len(harmonics) + 1)
    harmonics[:] = rng.lognormal(0, 0.7, len(numbers)) * numbers ** -rng.uniform(0.7, 2)
    return _with_spectrum(amplitudes, rng)


def _babble(size: int, rate: int, rng: np.random.Generator) -> np.ndarray:
    """The syllables of several talkers at once."""
    syllables = _syllables(rate)
    width = syllables.shape[1]
    count = rng.integers(4, 12) * size // width
    crowd = np.zeros(size + width, np.float32)
    for start, which in rng.integers([size, SYLLABLES], size=(count, 2)):
        crowd[start : start + width] += syllables[which]
    crowd[:width] += crowd[size:]
    return crowd[:size]


@cache
def _syllables(rate: int) -> np.ndarray:
    """(SYLLABLES, n) vowels: a gliding pitch with some breath, through four formants."""
    rng = np.random.default_rng(0)
    width = round(SYLLABLE_SECONDS * rate)
    glide = 1 + rng.uniform(-0.15, 0.15, (SYLLABLES, 1)) * np.linspace(-1, 1, width)
    pitch = np.exp(rng.uniform(np.log(90), np.log(280), (SYLLABLES, 1))) * glide
    pulses = np.diff(np.floor(np.cumsum(pitch / rate, axis=1)), prepend=0)
    spectra = np.fft.rfft(pulses + rng.normal(0, 0.02, pulses.shape))
    hertz = np.fft.rfftfreq(width, 1 / rate)
    formants = sum(
        1 / (1 + 1j * (hertz - rng.uniform(low, high, (SYLLABLES, 1))) / 60)
        for low, high in ((300, 850), (900, 2400), (2400, 3200), (3300, 4500))
    )
    spectra *= formants * hertz / (100 + hertz) / (500 + hertz)
    vowels = np.fft.irfft(spectra, width) * np.hanning(width)
    levels = rng.lognormal(0, 0.4, (SYLLABLES, 1))
    return (vowels * levels / vowels.std(axis=1, keepdims=True)).astype(np.float32)
