"""Prediction, with a stored model that every later version must still read.

format_1/ holds a small gender-dependent WPPCA model from the Fisher recipe's demo, one of that
demo's synthetic test voices, and what the release that wrote the model predicted for it.
"""

import json
import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import pytest
import soundfile

import voxage
from support.recipes import command
from voxage.base.tsv import read_tsv

STORED = Path(__file__).with_name("format_1")
MODEL, VOICE = STORED / "model.h5", STORED / "voice.flac"
RATE = 8000
TIME = np.arange(3 * RATE) / RATE


@pytest.fixture(scope="module")
def model():
    return voxage.load(MODEL)


@pytest.fixture(scope="module")
def voice():
    return soundfile.read(VOICE, dtype="float32")[0]


def predict(folder, *arguments, ok=True):
    printed = command("voxage", "predict", MODEL, *arguments, ok=ok, cwd=folder).stdout
    (folder / "printed.tsv").write_text(printed)
    return read_tsv(folder / "printed.tsv")


def test_a_model_of_format_1_predicts_what_it_did(model, voice):
    for seconds, expected in json.loads((STORED / "predicted.json").read_text()).items():
        found = model.predict(voice[: int(seconds) * RATE], RATE)
        assert [found.age, found.age_low, found.age_high] == pytest.approx(
            expected["ages"], abs=0.02
        )
        assert found.probabilities == pytest.approx(expected["probabilities"], abs=0.002)
        assert found.gender == expected["gender"]


def test_a_model_of_format_1_puts_the_age_in_its_group_and_explains_that_it_has_no_distribution(
    model,
):
    found = model.predict(VOICE)
    assert found.group == model.model.groups.names[np.digitize(found.age, [25.5, 54.5])]
    failed = command("voxage", "predict", "--under", "18", MODEL, VOICE, ok=False)
    assert "Train it again" in failed.stderr


def test_paths_and_arrays_of_any_type_agree(model, voice):
    integers = soundfile.read(VOICE, dtype="int16")[0]
    found = [model.predict(VOICE), *model.predict([voice, integers, voice.astype(float)], RATE)]
    assert [each.age for each in found] == pytest.approx([found[0].age] * 4, abs=1e-3)


def test_speech_far_longer_than_the_training_examples_keeps_its_age(model, voice):
    once, often = model.predict([voice, np.tile(voice, 40)], RATE)
    assert often.age == pytest.approx(once.age, abs=2)


@pytest.mark.parametrize(
    ("samples", "note"),
    [
        (np.zeros(RATE), "silence"),
        (np.random.default_rng(0).normal(0, 0.1, len(TIME)), "noise"),
        (0.3 * np.sin(2 * np.pi * 440 * TIME), "tone"),
        (np.full(RATE, np.nan), "NaN"),
        (np.zeros(0), "no samples"),
    ],
)
def test_what_is_not_speech_gets_a_note_and_no_age(model, samples, note):
    found = model.predict(samples, RATE)
    assert (found.age, found.group, found.ok) == (None, None, False)
    assert note in found.note


def test_too_little_speech_and_too_narrow_a_band_get_no_age(model, voice):
    loudest = int(np.abs(voice).argmax())
    assert "too little speech" in model.predict(voice[loudest : loudest + RATE // 4], RATE).note
    assert "features.sample_rate" in model.predict(voice, RATE // 2).note


@pytest.mark.parametrize("arguments", [(np.zeros(9),), ([0.1, 0.2], RATE), ([VOICE, TIME], RATE)])
def test_a_mistaken_call_is_explained(model, arguments):
    with pytest.raises(voxage.VoxageError, match=r"rate|paths or"):
        model.predict(*arguments)


@pytest.mark.parametrize("option", [{"by": "speakers"}, {"channel": "left"}, {"gender": "girl"}])
def test_a_mistaken_option_is_named(model, option):
    with pytest.raises(voxage.VoxageError, match=next(iter(option))):
        model.predict(VOICE, **option)


def test_bad_files_get_rows_and_the_others_keep_their_ages(tmp_path, model):
    (tmp_path / "all/deep").mkdir(parents=True)
    for name in ("=SUM(1).flac", "all/Jürgen B.FLAC", "all/deep/b.flac", "all/._b.flac"):
        shutil.copy(VOICE, tmp_path / name)
    (tmp_path / "all/empty.wav").touch()
    rows = predict(tmp_path, "=SUM(1).flac", "gone.wav", "./all", "gone.csv", ok=False)
    assert list(rows[0])[:7] == [
        "id",
        "age",
        "age_low",
        "age_high",
        "group",
        "speech_seconds",
        "note",
    ]
    age = str(round(model.predict(VOICE).age, 2))
    assert [(row["id"], row["age"]) for row in rows] == [
        ("=SUM(1).flac", age),
        ("gone.wav", ""),
        ("./all/Jürgen B.FLAC", age),
        ("./all/deep/b.flac", age),
        ("./all/empty.wav", ""),
        ("gone.csv", ""),
    ]
    assert all(row["note"] for row in rows if not row["age"])
    assert "\n'=SUM(1)" in (tmp_path / "printed.tsv").read_text()


def test_a_table_by_speaker_uses_its_genders_and_its_usable_files(tmp_path, model):
    for name in "abc":
        shutil.copy(VOICE, tmp_path / f"{name}.flac")
    table = "file,speaker,sex\na.flac,007,f\nb.flac,007,f\nc.flac,8,m\nd.flac,8,m\n"
    (tmp_path / "table.csv").write_text(table)
    first, second = predict(tmp_path, "--by", "speaker", "table.csv", ok=False)
    assert [(row["id"], row["gender"]) for row in (first, second)] == [("007", "f"), ("8", "m")]
    assert float(first["speech_seconds"]) == pytest.approx(2 * float(second["speech_seconds"]))
    assert float(second["age"]) == pytest.approx(model.predict(VOICE, gender="m").age, abs=0.01)
    assert "1 of 2 unusable" in second["note"]


def test_the_sides_of_a_call_are_never_blended(tmp_path, model, voice):
    silence = np.zeros_like(voice)
    call = np.column_stack([np.r_[voice, silence], np.r_[silence, voice[::-1]]])
    soundfile.write(tmp_path / "call.wav", call, RATE)
    assert "channel" in model.predict(tmp_path / "call.wav").note
    side = model.predict(tmp_path / "call.wav", channel="a")
    assert side.age == pytest.approx(model.predict(VOICE).age, abs=1)


def test_threads_keep_the_order_and_the_ages(tmp_path, model, voice):
    paths = [tmp_path / f"{number}.wav" for number in range(9, 0, -1)]
    for number, path in enumerate(paths):
        soundfile.write(path, voice[number * 2000 :], RATE)
    one, three = (model.predict(paths, nj=nj) for nj in (1, 3))
    assert [each.id for each in three] == list(map(str, paths))
    assert [each.age for each in three] == pytest.approx([each.age for each in one], abs=1e-3)


def test_a_model_that_lacks_a_part_is_refused(tmp_path):
    with h5py.File(shutil.copy(MODEL, tmp_path), "r+") as file:
        del file["model/system/tiers/0/backends"]
    with pytest.raises(voxage.VoxageError, match="damaged"):
        voxage.load(tmp_path / "model.h5")


def test_the_core_never_imports_the_encoders_dependencies():
    script = (
        "import sys, voxage; voxage.load(sys.argv[1]).predict(sys.argv[2]); print(*sys.modules)"
    )
    modules = command(sys.executable, "-c", script, MODEL, VOICE).stdout.split()
    assert not {"torch", "transformers", "matplotlib"} & set(modules)
