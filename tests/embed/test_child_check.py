"""The child score, on synthetic voices."""

import numpy as np
import pytest
import soundfile

from voxage.base.errors import VoxageError
from voxage.base.records import read_artifact
from voxage.data.voices import make_voice, speak
from voxage.embed.child_check import ChildCheck, child_score, voiced_frames
from voxage.embed.segments import Segment, snr
from voxage.features.frontend import extract
from voxage.features.settings import FeatureSettings
from voxage.stages import child_check as training


def speech(age, gender, rate=8000, seed=0):
    rng = np.random.default_rng(seed)
    return speak(make_voice(age, gender, rate, rng), 3, rng).astype(np.float32) / 32768


def segments(samples, settings):
    return [Segment.of_waveform(samples, extract([samples], settings), settings.sample_rate)]


def score(samples, rate=8000):
    settings = FeatureSettings(sample_rate=rate)
    return child_score(segments(samples, settings), settings)


@pytest.mark.parametrize("rate", [8000, 16000])
def test_the_shipped_check_tells_a_child_from_a_man_at_any_gain(rate):
    child, man = speech(6, "m", rate), speech(40, "m", rate)
    assert score(child, rate) > 1 and score(man, rate) < -1
    assert score(child / 30, rate) == pytest.approx(score(child, rate), abs=0.01)


def test_sound_without_a_voice_is_undecided():
    assert score(np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)) == pytest.approx(
        0, abs=0.3
    )


@pytest.mark.parametrize(
    "front_end", [{}, {"energy": "c0"}, {"energy": "c0", "spectrum": "magnitude"}]
)
def test_the_snr_is_in_decibels_with_any_front_end(front_end):
    settings = FeatureSettings(**front_end)
    noise = np.random.default_rng(0).normal(0, 0.1, 32000).astype(np.float32)
    noise[16000:] /= 10 ** (30 / 20)
    assert snr(segments(noise, settings), settings) == pytest.approx(30, abs=3.5)


def data_directory(folder, ages):
    tables = {"wav.scp": "", "utt2spk": "", "utt2age": ""}
    for seed, age in enumerate(ages):
        soundfile.write(path := folder / f"s{seed}.wav", speech(age, "m", seed=seed), 8000)
        for name, value in zip(tables, (path, f"s{seed}", age), strict=True):
            tables[name] += f"s{seed} {value}\n"
    for name, text in tables.items():
        (folder / name).write_text(text)
    return folder


def test_a_check_is_trained_on_children_and_adults_and_not_on_teenagers(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(training, "FRAMES", 8000)
    data = data_directory(tmp_path, [6, 8, 10, 15, 25, 40, 60])
    training.train_child_check([data], tmp_path / "check.h5", seed=0)
    assert "3 children and 3 adults" in capsys.readouterr().err
    check = read_artifact(tmp_path / "check.h5", ChildCheck)
    child, man = (check.score(voiced_frames([speech(age, "m", seed=9)], 8000)) for age in (7, 30))
    assert child > 0 > man


def test_adults_alone_cannot_train_a_check(tmp_path):
    with pytest.raises(VoxageError, match="under 13"):
        training.train_child_check([data_directory(tmp_path, [25, 40])], tmp_path / "c.h5", 0)
