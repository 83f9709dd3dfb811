"""The recipe's demo, and its model in use. Its encoder is untrained, so nothing is downloaded."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import soxr

import voxage
from support.recipes import ROOT, command, run_recipe
from voxage.base.hdf5 import open_artifact
from voxage.base.records import read_record
from voxage.data.voices import make_voice, speak
from voxage.general.model import PLAIN_TURNS, SHIPPED, ScoredWindows
from voxage.general.scores import SCORES
from voxage.general.window_encoder import WindowEncoder
from voxage.prediction import models
from voxage_plugins.embedders.general import General

RECIPE, RATE, OFFLINE = ROOT / "egs/open_age", 8000, {"HF_HUB_OFFLINE": "1"}
SMALL = {"data.demo.speakers": 42, "data.demo.utterances": 2, "data.demo.seconds": 2}


def speech(age, seconds, seed=0):
    rng = np.random.default_rng(seed)
    return speak(make_voice(age, "m", RATE, rng), seconds, rng).astype(np.float32) / 32768


@pytest.fixture(scope="module")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("open_age")
    run_recipe(RECIPE, folder, "--stop-stage", "5", settings=SMALL, env=OFFLINE)
    return folder


@pytest.fixture
def general(work, monkeypatch):
    monkeypatch.setattr(models, "SHIPPED", work / "exp/model.h5")
    return voxage.load()


def test_the_demo_tells_children_from_adults_and_writes_its_card(work, general):
    assert (
        general.predict(speech(7, 6), RATE).age < 13 < 18 < general.predict(speech(40, 6), RATE).age
    )
    assert [general.predict(speech(age, 6), RATE).gender for age in (7, 40)] == [None, "m"]
    assert general.predict(speech(7, 6), RATE, gender="f").gender == "f"
    card = (work / "exp/CARD.md").read_text()
    assert all(word in card for word in ("synthetic", "under 13", "echo", "one speaker"))


def test_a_second_run_encodes_and_trains_nothing(work):
    output = run_recipe(RECIPE, work, "--stage", "3", "--stop-stage", "4", env=OFFLINE)
    assert "no utterances to encode" in output and "is up to date" in output


def test_rate_and_gain_hardly_change_the_age(general):
    narrow = speech(7, 6)
    found = [general.predict(narrow, RATE), general.predict(narrow / 20, RATE)]
    found.append(general.predict(soxr.resample(narrow, RATE, 44100), 44100))
    assert np.ptp([each.age for each in found]) < 0.5
    assert sum(found[0].probabilities.values()) == pytest.approx(1)


def test_a_long_recording_costs_a_minute_of_speech(general, monkeypatch):
    heard, pool = [], WindowEncoder.pool
    monkeypatch.setattr(
        WindowEncoder, "pool", lambda *given: heard.append(given[1]) or pool(*given)
    )
    assert general.predict(np.tile(speech(30, 5), 60), RATE).speech_seconds > 120
    assert 50 < sum(map(len, heard)) / RATE < 70


def test_the_timeline_follows_the_speakers(work, tmp_path):
    path = tmp_path / "both.wav"
    soundfile.write(path, np.concatenate([speech(7, 7), np.zeros(5 * RATE), speech(45, 7)]), RATE)
    words = ["voxage", "predict", "--by=window", "--format=json", work / "exp/model.h5", path]
    first, *_, last = rows = json.loads(command(*words).stdout)
    times = [row[key] for row in rows for key in ("start", "end")]
    assert times == sorted(times) and first["start"] < 1 and 18 < last["end"] <= 19.1
    assert first["age"] < 13 < 18 < last["age"]


def test_a_timeline_counts_from_the_start_of_the_recording_with_any_model(general, tmp_path):
    soundfile.write(tmp_path / "call.wav", speech(40, 12), RATE)
    (tmp_path / "turns.csv").write_text("file,start,end\ncall.wav,5,11\n")
    for model in (general, voxage.load(ROOT / "tests/prediction/format_1/model.h5")):
        found = model.predict(tmp_path / "turns.csv", by="window")
        assert len(found) == 2 and all(5 <= each.start < each.end <= 11 for each in found)
        (silent,) = model.predict(np.zeros(RATE), RATE, by="window")
        assert silent.age is None and silent.note


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.h5", "a.wav"], "does not exist"),
        (["exp/mdoel", "a.wav"], "does not exist"),
        (["a.wav", "model.h5"], "before the inputs"),
        (["model.h5"], "Name some audio"),
    ],
)
def test_a_mistake_with_the_model_never_falls_back_on_the_general_one(arguments, cause, tmp_path):
    assert cause in command("voxage", "predict", *arguments, ok=False, cwd=tmp_path).stderr


def test_the_embedder_carries_the_general_models_scores(work, general):
    examples = [
        SimpleNamespace(audio=lambda age=age: iter([speech(age, 4, age)]), sample_rate=RATE)
        for age in (6, 8, 30, 50)
    ]
    embedder = General(layers=[3, 4], model=str(work / "exp/model.h5")).fit(examples)
    vectors = embedder.transform(examples)
    assert vectors.shape == (4, len(SCORES) + 2 * 32) and embedder.model is None
    log_odds = embedder.child_score(vectors)
    assert log_odds[0] > 0 > log_odds[2:].max()


def test_only_two_voices_on_either_side_of_18_lose_their_age():
    with open_artifact(SHIPPED, "model") as file:
        model = read_record(file, "model")

    def has_both(child_scores, distance):
        voices = np.random.default_rng(0).normal(size=(8, model.voice_space.shape[1]))
        voices[::2, 0] += distance
        rows = [[child, np.log(9), 5.5, 0, 0] for child in child_scores] * 4
        return model.differ(ScoredWindows(np.array(rows), voices, np.full(8, 2.5)), *PLAIN_TURNS)

    assert has_both([0.8, -1], distance=12)
    assert not has_both([-0.8, -1], distance=12) and not has_both([0.8, -1], distance=0)
    assert SHIPPED.stat().st_size < 1e6
