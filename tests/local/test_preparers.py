import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
import soundfile

import prepare_accent_archive
import prepare_demo
import prepare_kaldi
import prepare_speechocean762
from voxage.base.errors import VoxageError
from voxage.base.locate import locate
from voxage.config import load_config
from voxage.data.datadir import read_data_dir
from voxage.data.split import cell_of
from voxage.data.voices import make_voice, speak

CONFIG = load_config([], [])


def run(script, *arguments):
    folder = locate("local" if script.startswith("prepare_") else "steps")
    command = [sys.executable, folder / script, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize(
    ("edges", "ages", "whole"), [([7, 8, 9, 11], [0, 18], False), ([26, 55], [18, 81], True)]
)
def test_the_demo_covers_every_group_and_leaves_its_audio_alone(tmp_path, edges, ages, whole):
    small = "data.demo={speakers: 10, utterances: 1, seconds: 1}"
    settings = [
        small,
        f"group_edges={edges}",
        f"data.age_range={ages}",
        "features.sample_rate=8000",
    ]
    corpus = prepare_demo.prepare(tmp_path, load_config([], settings))
    assert corpus.synthetic
    assert len(Counter(cell_of(u, edges) for u in corpus.utterances)) == 2 * len(edges) + 2
    assert all(u.age % 1 == 0 for u in corpus.utterances) == whole
    assert soundfile.info(corpus.utterances[0].source.location).samplerate == 8000

    times = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.wav")}
    assert prepare_demo.prepare(tmp_path, load_config([], settings)) == corpus
    assert {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.wav")} == times
    prepare_demo.prepare(tmp_path, load_config([], [*settings, "seed=1"]))
    assert times.keys().isdisjoint(tmp_path.glob("*.wav"))


@pytest.mark.parametrize(
    ("age", "gender", "hertz"), [(6, "m", 268), (30, "f", 207), (30, "m", 112)]
)
def test_a_synthetic_voice_has_the_pitch_of_its_age(age, gender, hertz):
    rng, pitches = np.random.default_rng(0), []
    for _ in range(9):
        samples = speak(make_voice(age, gender, 8000, rng), 1, rng).astype(float)
        peak = np.abs(samples).argmax()
        frame = samples[peak - 200 : peak + 200]
        pitches.append(
            8000 / (22 + np.correlate(frame, frame, "full")[399 + 22 : 399 + 100].argmax())
        )
    assert np.median(pitches) == pytest.approx(hertz, rel=0.15)


@pytest.fixture
def release(tmp_path):
    """speechocean762 in miniature: tabs, and paths that start above the data directories."""
    root = tmp_path / "speechocean762"
    (root / "WAVE").mkdir(parents=True)
    for name, speaker in [("train", "0001"), ("test", "0003")]:
        (root / name).mkdir()
        (root / f"WAVE/{speaker}1.WAV").touch()
        files = {
            "wav.scp": f"1\tWAVE/{speaker}1.WAV",
            "utt2spk": f"1 {speaker}",
            "text": "1\tA BEAR",
        }
        for file, rest in (files | {"spk2age": "\t6", "spk2gender": "\tm"}).items():
            (root / name / file).write_text(f"{speaker}{rest}\n")
    return root


def test_speechocean762_keeps_its_split_and_text(release):
    corpus = prepare_speechocean762.prepare(release.parent, CONFIG)
    assert corpus.test_speakers == {"0003"}
    assert corpus.utterances[0].text == "A BEAR"
    assert corpus.utterances[0].source.location == str(release / "WAVE/00011.WAV")
    (release / "test/wav.scp").write_text("00031 cat x |\n")
    with pytest.raises(VoxageError, match="holds commands"):
        prepare_speechocean762.prepare(release, CONFIG)


def test_kaldi_takes_a_split_or_one_directory(release):
    assert prepare_kaldi.prepare(release, CONFIG).test_speakers == {"0003"}
    assert prepare_kaldi.prepare(release / "train", CONFIG).test_speakers is None
    assert run("validate_data.py", release / "train", release / "test").returncode == 0
    (release / "test/utt2spk").write_text("00031 0001\n")
    (release / "test/utt2age").write_text("00031 8\n")
    with pytest.raises(VoxageError, match="speaker 0001 is in both"):
        prepare_kaldi.prepare(release, CONFIG)
    result = run("validate_data.py", release / "train", release / "test", release / "WAVE")
    assert result.returncode == 1
    assert "speaker 0001 is in both" in result.stderr and "lacks" in result.stderr


def test_kaldi_asks_before_it_takes_each_file_for_a_person(tmp_path):
    for name, line in {"wav.scp": "{0} /{0}.wav", "utt2spk": "{0} {0}", "utt2age": "{0} 9"}.items():
        (tmp_path / name).write_text("\n".join(map(line.format, "abc")))
    with pytest.raises(VoxageError, match="one_speaker_per_file"):
        prepare_kaldi.prepare(tmp_path, CONFIG)
    confirmed = load_config([], ["data.table.one_speaker_per_file=true"])
    assert len(prepare_kaldi.prepare(tmp_path, confirmed).utterances) == 3


def test_the_accent_archives_flaws(tmp_path):
    (tmp_path / "recordings/recordings").mkdir(parents=True)
    for name in "abcd":
        (tmp_path / f"recordings/recordings/{name}1.mp3").touch()
    (tmp_path / "speakers_all.csv").write_text(
        'age,birthplace,filename,sex,file_missing?,,,\n22.5,"x, y",a1,famale,FALSE,,,\n'
        "40,,a1,male,TRUE,,,\n0,,b1,male,FALSE,,,\n30,,c1,male,FALSE\n50,,c1,male,FALSE\n"
        "60,,d1,male,FALSE,,,\n20,,e1,male,FALSE,,,\n"
    )
    corpus = prepare_accent_archive.prepare(tmp_path, CONFIG)
    assert [(u.speaker, u.age, u.gender) for u in corpus.utterances] == [
        ("a1", 22.5, "f"),
        ("d1", 60, "m"),
    ]
    assert corpus.dropped == {
        "rows with no recording": 2,
        "rows with no age": 1,
        "rows that share a recording": 2,
    }


def test_a_table_from_the_command_line(tmp_path):
    names = ["Zoë 1.wav", "Zoe_1.wav", "touch ran |"]
    for name in [*names, "notes.txt", "~$ages.csv"]:
        (tmp_path / name).touch()
    (tmp_path / "ages.csv").write_text("file,age\n" + "".join(f"{name},7\n" for name in names))
    arguments = ["--corpus-dir", tmp_path, tmp_path / "my data"]
    refused = run("prepare_table.py", *arguments)
    assert refused.returncode == 1 and "Traceback" not in refused.stderr
    option = refused.stderr.split()[-1]
    assert run("prepare_table.py", "--set", option, *arguments).returncode == 0
    utterances = [u for s in ("train", "test") for u in read_data_dir(tmp_path / "my data" / s)]
    assert {(u.source.location, u.source.is_command) for u in utterances} == {
        (str(tmp_path / name), False) for name in names
    }
    assert len({u.speaker for u in utterances}) == 3
