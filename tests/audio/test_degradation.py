from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
import soundfile
from scipy.signal import correlate, fftconvolve, welch

from voxage.audio import degrade as degrading
from voxage.audio.degradation import (
    CONDITIONS,
    Codec,
    Degradation,
    Noise,
    Room,
    condition_degradation,
    condition_of,
    draw_degradation,
)
from voxage.audio.degrade import degrade
from voxage.audio.errors import AudioError
from voxage.audio.reader import AudioFiles
from voxage.audio.source import Source
from voxage.data.voices import make_voice, speak
from voxage.features.extraction import extract_sources
from voxage.features.settings import FeatureSettings

RATE = 16000


@pytest.fixture(scope="module")
def speech():
    rng = np.random.default_rng(0)
    return (speak(make_voice(30, "f", RATE, rng), 3, rng) / 32768).astype(np.float32)


def decibels(ratio):
    return 10 * np.log10(ratio)


def saved(path, samples, rate=RATE):
    soundfile.write(path, samples, rate, "FLOAT", format="WAV")
    return path


@pytest.mark.parametrize("noise", get_args(Noise))
def test_noise_is_added_at_its_ratio_and_follows_its_seed(speech, noise):
    first, again, other = (
        degrade(speech, RATE, f"seed={seed},noise={noise},snr=7") for seed in (1, 1, 2)
    )
    assert decibels(speech.var() / (first - speech).var()) == pytest.approx(7, abs=0.01)
    np.testing.assert_array_equal(first, again)
    assert abs(np.corrcoef(first - speech, other - speech)[0, 1]) < 0.9


@pytest.mark.parametrize(("noise", "slope"), [("white", 0), ("pink", -1), ("brown", -2)])
def test_noises_have_their_colours(speech, noise, slope):
    hertz, power = welch(degrade(speech, RATE, f"noise={noise},snr=0") - speech, RATE)
    fitted = np.polyfit(np.log(hertz[4:-1]), np.log(power[4:-1]), 1)[0]
    assert fitted == pytest.approx(slope, abs=0.05)


@pytest.mark.parametrize("room", get_args(Room))
def test_a_room_has_its_reverberation_time_and_no_delay(room):
    response = degrade(np.eye(1, RATE, 100)[0], RATE, f"room={room},rt60=0.6")
    assert np.flatnonzero(np.abs(response) > 1e-4)[0] == 100
    assert response @ response == pytest.approx(1, abs=1e-3)
    # Schroeder's backward integral, of the bass, since a furnished room's treble dies sooner.
    bass = np.convolve(response[101:], np.hanning(17))
    remaining = np.cumsum(bass[::-1] ** 2)[::-1]
    start, end = (np.argmax(remaining < remaining[0] * share) for share in (10**-0.5, 10**-3.5))
    assert 2 * (end - start) / RATE == pytest.approx(0.6, rel=0.1)


def test_the_telephone_keeps_only_its_band():
    white = np.random.default_rng(0).normal(0, 0.1, 2 * RATE)
    heard = degrade(white, RATE, condition_degradation("telephone", 0))
    hertz, (before, after) = welch(np.stack([white, heard]), RATE, nperseg=512, detrend=False)
    gain = decibels(after / before)
    assert np.abs(gain[(hertz > 450) & (hertz < 3200)]).max() < 0.5
    assert gain[(hertz < 100) | (hertz > 3700)].max() < -25


@pytest.mark.parametrize("rate", [8000, 16000, 22050])
@pytest.mark.parametrize("codec", get_args(Codec))
def test_codecs_keep_the_length_the_timing_and_the_level(speech, codec, rate):
    quiet = speech[: RATE + 1] / 1000
    coded = degrade(quiet, rate, f"codec={codec}")
    assert coded.shape == quiet.shape
    assert abs(correlate(coded, quiet).argmax() - (len(quiet) - 1)) <= 1
    assert 4 < decibels(quiet.var() / (coded - quiet).var()) < 45


@pytest.mark.parametrize("samples", [np.zeros(0), np.zeros(500), np.ones(1), np.arange(3) / 9])
def test_silence_and_the_shortest_audio_keep_their_length(samples):
    rng = np.random.default_rng(0)
    for _ in range(20):
        degraded = degrade(samples, RATE, draw_degradation(rng))
        assert degraded.shape == samples.shape
        assert np.isfinite(degraded).all()


def test_chunks_leave_no_seams(speech, monkeypatch):
    degradation = "room=furnished,rt60=0.9,noise=shaped,snr=10,band=telephone"
    whole = degrade(speech, RATE, degradation)
    monkeypatch.setattr(degrading, "CHUNK_SECONDS", 1)
    np.testing.assert_allclose(degrade(speech, RATE, degradation), whole, atol=1e-6)


def test_a_part_read_later_is_a_slice_of_the_whole(tmp_path, speech, monkeypatch):
    monkeypatch.setattr(degrading, "CHUNK_SECONDS", 1)
    monkeypatch.setattr(degrading, "_BYTES_IN_MEMORY", 1000)
    clean = Source(str(saved(tmp_path / "a", speech)), start=0.25)
    source = replace(clean, degradation="room=diffuse,rt60=0.3,noise=babble,snr=5,codec=gsm")
    with AudioFiles(8000) as files:
        whole = np.concatenate(list(files.blocks(source)))
        expected = degrade(np.concatenate(list(files.blocks(clean))), 8000, source.degradation)
    np.testing.assert_allclose(whole, expected, atol=0.02)
    with AudioFiles(8000) as files:
        for start, end in [(2.5, 9), (0.5, 2.25), (0, 0.125)]:
            part = np.concatenate(list(files.reader(source)(start, end)))
            np.testing.assert_array_equal(part, whole[int(start * 8000) : int(end * 8000)])


def test_a_users_response_and_noise_are_applied(tmp_path, speech):
    rng = np.random.default_rng(0)
    response = np.r_[0.8, np.zeros(799), -0.6]
    room = saved(tmp_path / "a, b=c@d é.wav", np.r_[np.zeros(300), response / 2])
    tone = saved(tmp_path / "tone.wav", np.sin(np.arange(8000) * np.pi / 4) / 2, 8000)
    drawn = [Degradation.parse(draw_degradation(rng, [tone], [room])) for _ in range(30)]

    room_file = next(each.room_file for each in drawn if each.room_file)
    echo = str(Degradation(room_file=room_file))
    assert len(echo.split()) == 1
    expected = fftconvolve(speech, response)[: len(speech)]
    np.testing.assert_allclose(degrade(speech, RATE, echo), expected, atol=1e-5)

    noise_file = next(each.noise_file for each in drawn if each.noise_file)
    added = degrade(speech, RATE, str(Degradation(noise_file=noise_file, snr=20))) - speech
    assert decibels(speech.var() / added.var()) == pytest.approx(20, abs=0.1)
    hertz, power = welch(added, RATE)
    assert hertz[power.argmax()] == 1000

    saved(room, response)
    with pytest.raises(AudioError, match="has changed"):
        degrade(speech, RATE, echo)


def test_training_is_varied_and_never_draws_the_tests_noise_or_room():
    rng = np.random.default_rng(0)
    drawn = [Degradation.parse(draw_degradation(rng)) for _ in range(500)]
    assert {each.noise for each in drawn} == {None, *get_args(Noise)} - {"pink"}
    assert {each.room for each in drawn} == {None, "furnished"}
    assert {each.codec for each in drawn} == {None, *get_args(Codec)}
    assert "clean" not in {condition_of(str(each)) for each in drawn}
    wide = [draw_degradation(rng, telephone=False) for _ in range(100)]
    assert not any(Degradation.parse(each).is_narrowband for each in wide)


def test_conditions_are_named():
    assert [condition_of(condition_degradation(name, 5)) for name in CONDITIONS] == [*CONDITIONS]
    assert (condition_of(""), condition_of("noise=pink,snr=11")) == ("clean", "mixed")


@pytest.mark.parametrize(
    "text",
    ["noise=pink", "snr=3", "noise=pink,snr=nan", "room=diffuse,rt60=1e9", "loud", "seed=-1"],
)
def test_a_malformed_degradation_is_refused(text):
    with pytest.raises(AudioError, match="is not valid"):
        Degradation.parse(text)


def test_only_a_band_that_we_removed_passes_the_screen(tmp_path, speech):
    telephone = condition_degradation("telephone", 0)
    ours = Source(str(saved(tmp_path / "a", speech)), degradation=telephone)
    theirs = Source(str(saved(tmp_path / "b", degrade(speech, RATE, telephone))))
    with AudioFiles(RATE) as files:
        found = extract_sources([ours, theirs], files, FeatureSettings())
    assert found[ours].speech.any()
    assert "nothing above 4 kHz" in found[theirs]
