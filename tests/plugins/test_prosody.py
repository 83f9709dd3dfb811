from itertools import repeat
from types import SimpleNamespace

import numpy as np
import pytest
import soxr
from scipy.linalg import logm
from scipy.signal import welch

from support.numerics import babble, non_speech
from voxage.base.errors import VoxageError
from voxage_plugins.embedders import prosody
from voxage_plugins.embedders._contours import measure_contours
from voxage_plugins.embedders.prosody import EXAMPLES_FOR_SCALES, PARTS, Prosody

RATE = 8000


def example(*waveforms, rate=RATE):
    return SimpleNamespace(audio=lambda: iter(waveforms), sample_rate=rate)


def syllables(hertz=150.0, per_second=4.0, tremor=0.0, noise=1e-4):
    """Four seconds of a buzz that swells and fades. `tremor` is the pitch's swing in octaves."""
    time = np.arange(4 * RATE) / RATE
    phase = 2 * np.pi * np.cumsum(hertz * 2 ** (tremor * np.sin(10 * np.pi * time))) / RATE
    buzz = sum(np.sin(k * phase) / k for k in range(1, 10))
    buzz += np.random.default_rng(0).normal(0, noise, len(time))
    return (0.1 * buzz * np.sin(np.pi * per_second * time) ** 2).astype(np.float32)


def utterance(seed):
    """Babble with enough noise that its periodicity differs from 1 by more than rounding."""
    speech = babble(RATE, pause=0.05 + 0.02 * seed, seed=seed)
    return speech + np.random.default_rng(seed).normal(0, 0.002, len(speech)).astype(np.float32)


def contours(*waveforms):
    return measure_contours(waveforms, RATE)


@pytest.fixture(scope="module")
def training():
    return [example(utterance(seed)) for seed in range(12)]


@pytest.fixture(scope="module")
def fitted(training):
    return Prosody().fit(training)


@pytest.mark.parametrize("rate", [8000, 11025, 44100])
def test_pitch_is_measured_at_any_sample_rate(rate):
    measured = measure_contours([soxr.resample(syllables(hertz=230), RATE, rate)], rate)
    np.testing.assert_allclose(2 ** prosody.pitch(measured), 230, rtol=0.01)


@pytest.mark.parametrize("per_second", [3, 5])
def test_tempo_counts_the_syllables(per_second):
    measured = contours(syllables(per_second=per_second))
    median_interval, *_ = np.exp(prosody.tempo(measured)[9:12])
    assert median_interval == pytest.approx(100 / per_second, abs=1)


def test_runs_stop_where_a_waveform_does():
    tone = (0.1 * np.sin(2 * np.pi * 200 * np.arange(RATE) / RATE)).astype(np.float32)
    median_voiced_run = np.exp(prosody.tempo(contours(tone, tone, tone))[0])
    assert median_voiced_run == pytest.approx(98, abs=2)


def test_intonation_doubles_with_the_depth_of_a_tremor():
    slight, deep = (prosody.intonation(contours(syllables(tremor=t))) for t in (0.04, 0.08))
    over_50_ms = slice(9, 12)
    np.testing.assert_allclose(np.exp(deep - slight)[over_50_ms], 2, rtol=0.1)


def test_noise_raises_the_aperiodic_share():
    clear, breathy = (prosody.voicing(contours(syllables(noise=n))) for n in (0.01, 0.6))
    assert (breathy > clear + 0.5).all()


def test_rhythm_is_welchs_periodogram_in_bands():
    measured = contours(babble(RATE, syllables=12))
    _, density = welch(10 ** (measured.loudness / 40), window=np.hanning(128))
    ratios = np.exp(prosody.rhythm(measured)[11:14]) / density[1:4]
    np.testing.assert_allclose(ratios, np.sum(np.hanning(128) ** 2) / 2, rtol=1e-5)


def test_coupling_is_the_logarithm_of_the_correlation_matrix():
    measured = contours(babble(RATE, syllables=12))
    expected = logm(np.corrcoef(measured.bands[measured.speech].T) + 1e-3 * np.eye(24))
    np.testing.assert_allclose(
        prosody.coupling(measured), expected[np.triu_indices(24, 1)], atol=0.01
    )


def test_band_levels_follow_the_signals_spectrum():
    time = np.arange(RATE) / RATE
    chord = 0.1 * np.sin(2 * np.pi * 500 * time) + 0.01 * np.sin(2 * np.pi * 2500 * time)
    power = 10 ** (contours(chord.astype(np.float32)).bands.mean(axis=0) / 10)
    assert power[:12].sum() == pytest.approx(1, rel=0.02)
    assert power[12:].sum() == pytest.approx(0.01, rel=0.05)


def test_every_part_has_the_same_variance(fitted, training):
    sizes = [len(part(contours(babble(RATE)))) for part in PARTS.values()]
    parts = np.split(fitted.transform(training), np.cumsum(sizes)[:-1], axis=1)
    variances = [part.var(axis=0).sum() for part in parts]
    np.testing.assert_allclose(variances, 1, atol=0.25)  # Some of tempo's quantiles are constant.


def test_gain_and_surrounding_silence_change_little(fitted):
    speech = np.pad(utterance(5), 800)
    plain, quiet, padded, other = fitted.transform(
        [example(each) for each in (speech, speech / 300, np.pad(speech, RATE), utterance(1))]
    )
    np.testing.assert_allclose(quiet, plain, atol=0.01)
    assert np.linalg.norm(padded - plain) < 0.3 * np.linalg.norm(other - plain)


@pytest.mark.filterwarnings("error")
def test_any_audio_gives_a_finite_vector(fitted):
    speech = babble(RATE)
    crops = [speech[500 : 500 + length] for length in (0, 1, 240, 320, 900, 4000, 11000)]
    sounds = [*crops, np.zeros(RATE, np.float32), *non_speech(RATE).values()]
    vectors = fitted.transform([example(), *map(example, sounds)])
    assert vectors.dtype == np.float32
    assert np.isfinite(vectors).all()
    assert not vectors[0].any()


def test_fit_reads_a_bounded_amount_of_audio():
    speech, reads = babble(RATE, syllables=2), []

    def audio():
        reads.append(1)
        yield speech

    Prosody(["pitch"]).fit([SimpleNamespace(audio=audio, sample_rate=RATE)] * 10_000)
    assert len(reads) == EXAMPLES_FOR_SCALES

    endless = SimpleNamespace(audio=lambda: repeat(speech), sample_rate=RATE)
    assert Prosody(["pitch"]).fit([endless]).centre_.shape == (5,)


@pytest.mark.parametrize("parts", [[], "pitch", ["pich"], ["pitch", "pitch"], [["pitch"]], None])
def test_bad_parts_are_refused_with_the_choices(parts):
    with pytest.raises(VoxageError, match="pitch, intonation"):
        Prosody(parts)
