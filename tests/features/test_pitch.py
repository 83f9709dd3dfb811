import numpy as np
import pytest

from voxage.features.pitch import FRAME_RATE, track_pitch

INNER = slice(4, -6)  # Windows at the ends reach past the signal.


def voice(frequency, rate, lowest_hz=0):
    """Harmonics that fall by 6 dB an octave, following a frequency given for each sample."""
    phase = 2 * np.pi * np.cumsum(frequency) / rate
    harmonics = [k for k in range(1, 60) if lowest_hz <= k * frequency.max() < 3800]
    return (0.1 * sum(np.sin(k * phase) / k for k in harmonics)).astype(np.float32)


@pytest.mark.parametrize("rate", [8000, 16000, 22050])
@pytest.mark.parametrize("hertz", [60, 97, 155, 233, 410, 590])
def test_steady_voice_is_found_within_half_a_percent(hertz, rate):
    track = track_pitch(voice(np.full(rate, hertz), rate), rate)
    assert len(track.frequency) == FRAME_RATE
    np.testing.assert_allclose(track.frequency[INNER], hertz, rtol=0.005)
    assert track.periodicity[INNER].min() > 0.97


def test_glide_is_followed_in_time():
    frequency = np.geomspace(100, 400, 16000)
    track = track_pitch(voice(frequency, 16000), 16000)
    np.testing.assert_allclose(track.frequency[INNER], frequency[80::160][INNER], rtol=0.01)


def test_fundamental_below_the_telephone_band_is_found():
    track = track_pitch(voice(np.full(8000, 110), 8000, lowest_hz=300), 8000)
    np.testing.assert_allclose(track.frequency[INNER], 110, rtol=0.005)


def test_noise_lowers_periodicity_but_keeps_the_pitch():
    clean = voice(np.full(16000, 140), 8000)
    noisy = clean + np.random.default_rng(0).normal(0, clean.std(), len(clean))
    track = track_pitch(noisy, 8000)
    assert np.mean(np.abs(track.frequency[INNER] / 140 - 1) < 0.05) > 0.95
    assert 0.6 < np.median(track.periodicity) < 0.9


def test_noise_and_pauses_with_hum_are_unvoiced():
    noise = np.random.default_rng(0).normal(0, 0.05, 8000)
    hum = 0.001 * np.sin(2 * np.pi * 60 * np.arange(8000) / 8000)
    samples = np.concatenate([noise, voice(np.full(8000, 200), 8000), hum])
    voiced = track_pitch(samples, 8000).frequency > 0
    assert not voiced[:97].any()
    assert voiced[103:197].all()
    assert not voiced[203:].any()


def test_gain_and_offset_change_nothing():
    samples = voice(np.geomspace(120, 260, 8000), 8000)
    expected = track_pitch(samples, 8000).frequency
    for changed in (samples * 1e-4, samples + 0.3):
        np.testing.assert_allclose(track_pitch(changed, 8000).frequency, expected, rtol=1e-3)


@pytest.mark.parametrize("length", [0, 1, 159, 160, 1000])
def test_silence_of_any_length_is_unvoiced(length):
    track = track_pitch(np.zeros(length, np.float32), 16000)
    assert track.frequency.tolist() == track.periodicity.tolist() == [0] * (length // 160)
