import numpy as np
import pytest

from support.numerics import PRESETS, babble, preset
from voxage.features.frontend import extract
from voxage.features.normalise import normalise
from voxage.features.settings import FeatureSettings

SETTINGS = FeatureSettings()


def speech_frames(samples, settings):
    features = extract([samples], settings)
    return normalise(features.frames[features.speech], settings)


@pytest.mark.parametrize("noise", [0, 0.005])
def test_pauses_are_left_out(noise):
    samples = babble(16000, pause=0.25)
    samples += noise * np.random.default_rng(0).normal(size=len(samples))
    speech = extract([samples], SETTINGS).speech
    place = np.arange(len(speech)) % 50
    assert speech[place < 23].all()
    assert not speech[(place > 25) & (place < 48)].any()


@pytest.mark.parametrize("syllables", [1, 2, 8])
def test_a_segment_without_pauses_is_all_kept(syllables):
    assert extract([babble(16000, syllables, pause=0)], SETTINGS).speech.all()


def test_a_click_does_not_hide_quiet_speech():
    samples = babble(16000) / 100
    clean = extract([samples], SETTINGS).speech
    samples[4800:4810] = 1
    assert extract([samples], SETTINGS).speech[clean].all()


def test_a_little_speech_is_found_in_a_long_pause():
    pause = 1e-3 * np.random.default_rng(0).normal(size=200 * 16000)
    speech = extract([babble(16000, pause=0), pause], SETTINGS).speech
    assert speech[:198].all()
    assert not speech[200:].any()


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("level", [1, 0.001])
@pytest.mark.parametrize("decibels", [-12, 12])
@pytest.mark.parametrize("mean", ["all", "energy"])
def test_gain_changes_nothing(name, level, decibels, mean):
    settings = preset(name, mean_normalisation=mean)
    samples = np.pad(babble(settings.sample_rate, pause=0) * level, 4000)
    changed = speech_frames(samples * 10 ** (decibels / 20), settings)
    np.testing.assert_allclose(changed, speech_frames(samples, settings), atol=0.01)


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("detection", ["energy", "none"])
def test_digital_silence_is_finite_and_never_speech(name, detection):
    features = extract([np.zeros(8000, np.float32)], preset(name, speech_detection=detection))
    assert np.isfinite(features.frames).all()
    assert not features.speech.any()


def test_a_constant_offset_is_not_speech():
    assert not extract([np.full(8000, 0.0123, np.float32)], preset("kaldi")).speech.any()


def test_detection_can_be_turned_off():
    assert extract([babble(16000)], FeatureSettings(speech_detection="none")).speech.all()


@pytest.mark.parametrize(("mean", "columns"), [("none", []), ("energy", [12]), ("all", range(26))])
@pytest.mark.parametrize("variance", [False, True])
def test_normalisation(mean, columns, variance):
    frames = np.random.default_rng(0).normal(5, 3, (50, 26)).astype(np.float32)
    frames.flags.writeable = False
    expected = frames - frames.mean(axis=0) * np.isin(np.arange(26), columns)
    expected /= frames.std(axis=0) if variance else 1
    settings = preset("htk", mean_normalisation=mean, variance_normalisation=variance)
    np.testing.assert_allclose(normalise(frames, settings), expected, atol=1e-5)


@pytest.mark.parametrize("count", [0, 1, 9])
def test_constant_frames_normalise_to_zero(count):
    settings = FeatureSettings(mean_normalisation="all", variance_normalisation=True)
    np.testing.assert_array_equal(
        normalise(np.full((count, 24), 7.1), settings), np.zeros((count, 24))
    )
