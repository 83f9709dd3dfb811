import numpy as np
import pytest
import soundfile
import soxr

from support.numerics import PRESETS, babble, non_speech, preset
from voxage.data.voices import make_voice, speak
from voxage.features.frontend import extract
from voxage.features.screen import speech_problem


def problem(samples, settings):
    return speech_problem(extract([samples], settings), settings)


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("gain", [1, 0.03])
def test_noises_and_tones_get_a_note(name, gain):
    settings = preset(name)
    sounds = non_speech(settings.sample_rate)
    notes = {sound: problem(gain * samples, settings) for sound, samples in sounds.items()}
    assert [sound for sound, note in notes.items() if "not speech" not in (note or "")] == []
    assert "noise" in notes["modulated noise"]
    assert "tones" in notes["sweep"]


def test_silence_gets_a_note():
    assert "silence" in problem(np.zeros(16000), preset("bocklet"))
    assert "silence" in problem(np.zeros(0), preset("bocklet"))


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("noise", [0, 0.01])
def test_speech_passes(name, noise):
    settings = preset(name)
    samples = babble(settings.sample_rate)
    samples += noise * np.random.default_rng(0).normal(size=len(samples))
    assert problem(samples, settings) is None
    assert problem(np.tile(samples, 30), settings) is None


@pytest.mark.parametrize("name", PRESETS)
def test_the_demo_voices_pass(name):
    settings, rng = preset(name), np.random.default_rng(0)
    for age, gender in zip([5, 6, 9, 13, 20, 40, 60, 80], "fm" * 4, strict=True):
        samples = speak(make_voice(age, gender, settings.sample_rate, rng), 3, rng) / 32768
        assert problem(samples, settings) is None


@pytest.mark.parametrize("settings", [preset("bocklet"), preset("htk", sample_rate=16000)])
def test_upsampled_audio_names_the_sample_rate(settings):
    assert "features.sample_rate" in problem(soxr.resample(babble(8000), 8000, 16000), settings)
    assert problem(babble(16000), settings) is None


@pytest.mark.slow
def test_no_recording_of_the_accent_archive_is_refused(shared):
    paths = sorted((shared / "corpora/accent_archive/recordings").iterdir())
    settings = preset("htk")
    assert len(paths) > 800
    assert [path.name for path in paths if problem(soundfile.read(path)[0], settings)] == []
