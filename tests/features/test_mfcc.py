import tracemalloc

import kaldi_native_fbank as knf
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from support.numerics import PRESETS, babble, preset, preset_keys
from voxage.features.frontend import extract
from voxage.features.settings import FeatureSettings


def kaldi_mfcc(samples, options):
    options.frame_opts.dither = 0
    computer = knf.OnlineMfcc(options)
    computer.accept_waveform(options.frame_opts.samp_freq, samples * 32768)
    computer.input_finished()
    return np.array([computer.get_frame(t) for t in range(computer.num_frames_ready)])


def regression(frames, window=2):
    padded = np.pad(frames, [(window, window), (0, 0)], mode="edge")
    lags = np.arange(-window, window + 1)
    return np.array([np.polyfit(lags, padded[t : t + len(lags)], 1)[0] for t in range(len(frames))])


def htk_mfcc_0_d(samples):
    """HTK's definition at 8 kHz, one frame at a time, in float64."""
    mels = 1127 * np.log(1 + np.arange(129) * 8000 / 256 / 700)
    edges = np.linspace(0, mels[-1], 28)
    filters = np.array([np.interp(mels, edges[b : b + 3], [0, 1, 0]) for b in range(26)])
    rows = []
    for start in range(0, len(samples) - 199, 80):
        x = samples[start : start + 200].astype(np.float64) * 32768
        x = (x - 0.97 * np.r_[x[0], x[:-1]]) * (
            0.54 - 0.46 * np.cos(2 * np.pi * np.arange(200) / 199)
        )
        bands = np.log(np.maximum(filters @ np.abs(np.fft.rfft(x, 256)), 1))
        rows.append(
            [
                np.sqrt(2 / 26)
                * (bands @ np.cos(np.pi * n / 26 * (np.arange(26) + 0.5)))
                * (1 + 11 * np.sin(np.pi * n / 22))
                for n in [*range(1, 13), 0]
            ]
        )
    return np.hstack([rows, regression(np.array(rows))])


def test_kaldi_preset_matches_kaldi():
    samples = babble(16000) + np.float32(0.01)
    frames = extract([samples], preset("kaldi")).frames
    assert frames.dtype == np.float32
    np.testing.assert_allclose(frames, kaldi_mfcc(samples, knf.MfccOptions()), atol=2e-3)


def test_a_fixed_floor_matches_kaldi_in_digital_silence():
    samples = np.pad(babble(16000, syllables=2), 2000)
    frames = extract([samples], preset("kaldi", floor_follows_level=False)).frames
    np.testing.assert_allclose(frames, kaldi_mfcc(samples, knf.MfccOptions()), atol=2e-3)


def test_bocklet_preset_matches_kaldi_set_up_alike():
    options = knf.MfccOptions()
    options.frame_opts.frame_length_ms, options.frame_opts.window_type = 16, "hamming"
    options.mel_opts.num_bins, options.num_ceps = 18, 12
    samples = babble(16000)
    static = kaldi_mfcc(samples, options)
    frames = extract([samples], preset("bocklet", band_floor=1e-7)).frames
    np.testing.assert_allclose(frames, np.hstack([static, regression(static)]), atol=2e-3)


@pytest.mark.parametrize("rate", [11025, 22050, 44100])
def test_other_rates_and_settings_match_kaldi(rate):
    options = knf.MfccOptions()
    options.frame_opts.samp_freq, options.frame_opts.window_type = rate, "hanning"
    options.frame_opts.preemph_coeff, options.cepstral_lifter = 0, 0
    options.mel_opts.low_freq, options.mel_opts.high_freq = 100, 5000
    changes = {"low_frequency": 100, "high_frequency": 5000, "preemphasis": 0, "lifter": 0}
    settings = preset("kaldi", sample_rate=rate, window="hann", **changes)
    samples = babble(rate, syllables=2)
    frames = extract([samples], settings).frames
    np.testing.assert_allclose(frames, kaldi_mfcc(samples, options), atol=2e-3)


@pytest.mark.parametrize(("gain", "follows"), [(1, True), (1, False), (0.003, False)])
def test_htk_preset_matches_its_definition(gain, follows):
    samples = babble(8000, syllables=3, pause=0.1 * (not follows)) * np.float32(gain)
    frames = extract([samples], preset("htk", floor_follows_level=follows)).frames
    np.testing.assert_allclose(frames, htk_mfcc_0_d(samples), atol=2e-3)


def test_second_deltas_are_the_slope_of_the_first():
    settings = preset("kaldi", delta_order=2, delta_window=3)
    static, first, second = np.split(extract([babble(16000, 2)], settings).frames, 3, axis=1)
    np.testing.assert_allclose(first, regression(static, 3), atol=1e-4)
    np.testing.assert_allclose(second, regression(first, 3), atol=1e-4)


@given(st.lists(st.integers(0, 12000), max_size=8))
def test_block_boundaries_change_nothing(cuts):
    samples, settings = babble(8000, syllables=4), FeatureSettings(sample_rate=8000)
    whole, pieces = extract([samples], settings), extract(np.split(samples, sorted(cuts)), settings)
    np.testing.assert_allclose(pieces.frames, whole.frames, atol=1e-4)
    np.testing.assert_array_equal(pieces.speech, whole.speech)


@pytest.mark.parametrize(
    ("lengths", "count"), [([], 0), ([0], 0), ([255], 0), ([256], 1), ([416], 2)]
)
def test_only_whole_frames_count(lengths, count):
    features = extract([babble(16000, 1)[:n] for n in lengths], FeatureSettings())
    assert features.frames.shape == (count, 24)
    assert features.speech.shape == (count,)


def test_a_stream_is_not_held_in_memory():
    block, settings = babble(16000), FeatureSettings()
    extract([block], settings)
    tracemalloc.start()
    features = extract((block.copy() for _ in range(100)), settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2.5 * features.frames.nbytes < 100 * block.nbytes / 2


@pytest.mark.parametrize("name", PRESETS)
def test_presets_state_every_setting(name):
    assert set(preset_keys(name)) == set(FeatureSettings.model_fields)


def test_the_defaults_are_bocklets():
    assert preset("bocklet") == FeatureSettings()


@pytest.mark.parametrize(
    "changes",
    [
        {"frame_shift": 0.05},
        {"frame_length": 25},
        {"cepstra": 19},
        {"high_frequency": 8001},
        {"low_frequency": 8000},
        {"mel_bands": 128},
    ],
)
def test_impossible_settings_are_refused_by_name(changes):
    with pytest.raises(ValidationError, match=next(iter(changes))):
        FeatureSettings(**changes)
