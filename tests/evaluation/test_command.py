"""`voxage evaluate`, with a stored model of format 1."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import voxage
from voxage.base.tsv import read_tsv
from voxage.cli.main import main

STORED = Path(__file__).parents[1] / "prediction/format_1"
AGES = {"ann": "30", "bo": "41", "cy": "twenties", "di": "66", "ed": "52"}


@pytest.fixture
def evaluate(tmp_path, monkeypatch, capsys):
    """Five speakers, of whom the last is silent."""
    voice, rate = soundfile.read(STORED / "voice.flac")
    for index, name in enumerate(AGES):
        # Each has another speed, or they would be known for copies of one recording.
        cut = soxr.resample(voice[index * rate // 2 :], 1, 1 + index / 30) * (name != "ed")
        soundfile.write(tmp_path / f"{name}.wav", cut, rate)
    rows = [f"{name}.wav,{name},{age}" for name, age in AGES.items()]
    (tmp_path / "new clinic.csv").write_text("\n".join(["file,speaker,age", *rows]))
    monkeypatch.chdir(tmp_path)

    def run(*options, model=STORED / "model.h5"):
        words = ["voxage", "evaluate", *options, str(model), "new clinic.csv", "out"]
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or capsys.readouterr().out

    return run


def overall(metric):
    wanted = {"system": "model", "subset": "all", "metric": metric}
    (row,) = [row for row in read_tsv(Path("out/results.tsv")) if wanted.items() <= row.items()]
    assert row["corpus"] == "new clinic (synthetic)"
    return float(row["value"])


def test_it_measures_what_predict_answers(evaluate):
    printed = evaluate()
    found = voxage.load(STORED / "model.h5").predict([f"{name}.wav" for name in AGES][:4])
    ages = np.array([each.age for each in found])
    errors = np.abs(ages - [30, 41, ages[2].clip(20, 30), 66])
    assert overall("mae") == pytest.approx(errors.mean(), abs=0.001)
    assert overall("answered") == 0.8
    assert f"{errors.mean():.2f}" in printed

    silent = read_tsv(Path("out/predictions/model.tsv"))[-1]
    assert (silent["id"], silent["predicted_age"], bool(silent["note"])) == ("ed", "", True)
    page = Path("out/report.html").read_text()
    assert "Age estimation on new clinic" in page
    assert "1 of the 5 labels are ranges" in page
    assert "The labels are whole years" not in page
    assert "<image" not in Path("out/figures/predicted_age.svg").read_text()


def test_it_tests_under_each_condition_on_request(evaluate):
    printed = evaluate("--degraded")
    ages = {
        folder: read_tsv(Path("out/predictions", folder, "model.tsv"))[0]["predicted_age"]
        for folder in ("", "noise", "echo", "telephone")
    }
    assert len(set(map(float, ages.values()))) == 4
    assert "Telephone" in printed
    evaluate()
    assert not Path("out/predictions/noise/model.tsv").exists()


@pytest.mark.parametrize(
    "name", ["results.tsv", "RESULTS.md", "predictions/model.tsv", "figures/errors.svg"]
)
def test_a_users_file_stops_it_before_any_work(evaluate, name):
    mine = Path("out", name)
    mine.parent.mkdir(parents=True)
    mine.write_text("mine")
    assert str(mine) in evaluate()
    assert [path.read_text() for path in Path("out").rglob("*") if path.is_file()] == ["mine"]


def test_speakers_who_trained_the_model_are_left_out(evaluate, tmp_path):
    for folder in ("exp", "data/train"):
        Path(folder).mkdir(parents=True)
    shutil.copy(STORED / "model.h5", "exp")
    Path("data/train/wav.scp").write_text(f"x {tmp_path}/ann.wav\n")
    evaluate(model="exp/model.h5")
    assert [row["id"] for row in read_tsv(Path("out/predictions/model.tsv"))] == list(AGES)[1:]
    assert "speakers who trained the model" in Path("out/RESULTS.md").read_text()
