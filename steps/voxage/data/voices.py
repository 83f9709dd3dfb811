"""Synthetic voices for the demo: glottal pulses and noise through formant filters.

The trends with age and gender are only roughly those of people. No accuracy claim rests on them.
"""

from dataclasses import dataclass

import numpy as np

from voxage.data.utterance import Gender

AGES = (4, 8, 12, 15, 18, 30, 50, 65, 85)
PITCH_HZ = {
    "f": (290, 255, 238, 225, 218, 207, 192, 178, 170),
    "m": (285, 250, 228, 135, 122, 112, 110, 120, 136),
}
# Formants relative to a man's: the inverse of the vocal tract's length.
FORMANT_SCALE = {
    "f": (1.56, 1.39, 1.27, 1.21, 1.19, 1.16, 1.13, 1.10, 1.07),
    "m": (1.52, 1.35, 1.21, 1.09, 1.04, 1.01, 0.98, 0.95, 0.93),
}
SYLLABLES_PER_SECOND = (3.0, 3.8, 4.4, 4.7, 4.9, 4.7, 4.3, 3.9, 3.3)
BREATHINESS = (0.06, 0.05, 0.04, 0.03, 0.03, 0.035, 0.05, 0.08, 0.13)

# A man's first five formants, in Hz, for eight vowels.
VOWELS = np.array(
    [
        (*lower, 3500, 4500)
        for lower in [
            (290, 2250, 2950),
            (400, 1950, 2550),
            (540, 1800, 2480),
            (670, 1680, 2420),
            (720, 1120, 2450),
            (560, 860, 2420),
            (320, 900, 2260),
            (500, 1400, 2350),
        ]
    ]
)
BANDWIDTHS_HZ = np.array([80, 110, 160, 220, 300])
FRICATIVE_PEAKS_HZ = np.array([1600, 2700, 4600])
MAX_SOUND_SECONDS = 0.45


@dataclass(frozen=True)
class Voice:
    """One speaker. `vowels` and `fricatives` are (sounds, bins) frequency responses."""

    rate: int
    pitch: float
    tempo: float
    breathiness: float
    vowels: np.ndarray
    fricatives: np.ndarray


def make_voice(age: float, gender: Gender, rate: int, rng: np.random.Generator) -> Voice:
    """Scatter a speaker around the trends, far enough that neighbouring ages overlap."""

    def scattered(trend: tuple[float, ...], spread: float) -> float:
        return float(np.interp(age, AGES, trend) * rng.lognormal(0, spread))

    scale = scattered(FORMANT_SCALE[gender], 0.025)
    fft_size = 1 << int(np.ceil(np.log2(MAX_SOUND_SECONDS * rate)))
    hertz = np.fft.rfftfreq(fft_size, 1 / rate)
    formants = scale * VOWELS * rng.lognormal(0, 0.02, VOWELS.shape)
    # Parallel resonators with alternating signs, as in Klatt's synthesiser.
    gains = np.array([1, -0.6, 0.35, -0.2, 0.1]) * rng.lognormal(0, 0.15, 5)
    vowels = gains @ _resonance(hertz, formants, scale * BANDWIDTHS_HZ)
    peaks = scale * FRICATIVE_PEAKS_HZ
    return Voice(
        rate,
        pitch=scattered(PITCH_HZ[gender], 0.08),
        tempo=scattered(SYLLABLES_PER_SECOND, 0.08),
        breathiness=scattered(BREATHINESS, 0.25),
        vowels=(vowels / (1 + 1j * hertz / (1500 * scale))).astype(np.complex64),
        fricatives=_resonance(hertz, peaks, peaks / 2).astype(np.complex64),
    )


def speak(voice: Voice, seconds: float, rng: np.random.Generator) -> np.ndarray:
    """Return (n,) int16 babble: words of a few syllables, with pauses, over a noise floor."""
    rate = voice.rate
    samples = np.zeros(round((seconds + 1) * rate))
    position = round(rng.uniform(0.1, 0.2) * rate)
    while position < (seconds - 0.35) * rate:
        length = min(rng.lognormal(0, 0.25) * 0.8 / voice.tempo, MAX_SOUND_SECONDS)
        declination = 1.08 - 0.16 * position / (seconds * rate)
        sounds = [_vowel(voice, round(length * rate), voice.pitch * declination, rng)]
        if rng.random() < 0.45:
            sounds.insert(0, _fricative(voice, round(rng.uniform(0.04, 0.1) * rate), rng))
        for sound in sounds:
            samples[position : position + len(sound)] += sound
            position += len(sound) - round(0.015 * rate)
        if rng.random() < 0.25:
            position += round(rng.uniform(0.4, 1.0) / voice.tempo * rate)
    samples = samples[: max(round(seconds * rate), position + rate // 10)]
    samples *= rng.uniform(0.2, 0.6) / np.abs(samples).max()
    samples += rng.uniform(3e-4, 1e-3) * rng.standard_normal(len(samples))
    return np.round(samples * 32767).astype(np.int16)


def _resonance(hertz: np.ndarray, centres: np.ndarray, bandwidths: np.ndarray) -> np.ndarray:
    """Band-pass responses with a peak of 1: (...) centres give (..., bins)."""
    damping = 1j * hertz * bandwidths[..., None]
    return damping / (centres[..., None] ** 2 - hertz**2 + damping)


def _vowel(voice: Voice, length: int, pitch: float, rng: np.random.Generator) -> np.ndarray:
    """A glide from one vowel towards another, on a rising or falling pitch."""
    glide = np.linspace(0, 1, length)
    contour = pitch * rng.lognormal(0, 0.05) * (1 + rng.normal(0, 0.08) * (glide - 0.5))
    pulses = np.diff(np.floor(np.cumsum(contour) / voice.rate), prepend=0)
    breath = voice.breathiness * np.sqrt(pitch / voice.rate) * 3 * rng.standard_normal(length)
    first, second = _filtered(pulses + breath, voice.vowels[rng.integers(len(VOWELS), size=2)])
    return _shaped(first + (second - first) * glide**2, rng.lognormal(0, 0.3))


def _fricative(voice: Voice, length: int, rng: np.random.Generator) -> np.ndarray:
    response = voice.fricatives[rng.integers(len(voice.fricatives))]
    return _shaped(_filtered(rng.standard_normal(length), response), rng.lognormal(-1.6, 0.3))


def _filtered(source: np.ndarray, responses: np.ndarray) -> np.ndarray:
    spectrum = np.fft.rfft(source.astype(np.float32), 2 * (responses.shape[-1] - 1))
    return np.fft.irfft(spectrum * responses)[..., : len(source)]


def _shaped(sound: np.ndarray, level: float) -> np.ndarray:
    """Fade in and out, at a root mean square of about `level`."""
    rise = np.linspace(0, 1, len(sound))
    return sound * (level / sound.std()) * np.sqrt(4 * rise * (1 - rise))
