"""What prediction makes of folders, tables and audio in memory, and what it says of the rest."""

import io
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import pytest
import soundfile
from threadpoolctl import threadpool_info, threadpool_limits

import voxage

STORED = Path(__file__).with_name("format_1")
VOICE = STORED / "voice.flac"


@pytest.fixture(scope="module")
def model():
    return voxage.load(STORED / "model.h5")


def copies(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(VOICE, folder / name)


def test_a_scan_follows_links_once_and_counts_what_it_skips(model, tmp_path, caplog):
    copies(tmp_path, "in/z/a.flac", "in/.b.flac", "in/c.txt", "in/d.txt", "far/e.flac", "f.flac")
    links = {"linked": "../far", "alias": "z", "z/loop": "..", "up": "..", "gone": "x", "me": "me"}
    for name, target in links.items():
        (tmp_path / "in" / name).symlink_to(target)
    os.mkfifo(tmp_path / "in/pipe.wav")
    found = model.predict(tmp_path / "in")
    assert [each.id for each in found] == [f"{tmp_path}/in/{n}.flac" for n in ("linked/e", "z/a")]
    assert all(each.ok for each in found)
    counts = ["skipped 9", "to a folder: 3", ".txt: 2", "broken links: 2", "hidden: 1", "pipes"]
    assert [count for count in counts if count not in caplog.text] == []


def test_a_tables_unread_columns_are_named(model, tmp_path, caplog):
    (tmp_path / "t.csv").write_text(f"file,from,till\n{VOICE},1,2\n")
    model.predict(tmp_path / "t.csv")
    assert "Not read: from, till." in caplog.text


def test_a_flat_folder_is_not_taken_for_one_speaker(model, tmp_path):
    copies(tmp_path, "anna/1.flac", "anna/2.flac", "ben/1.flac")
    (refused,) = model.predict(tmp_path / "anna", by="speaker")
    assert (refused.age, refused.ok) == (None, False)
    assert "nothing says who speaks in the 2 files" in refused.note

    anna, ben = model.predict(tmp_path, by="speaker")
    assert anna.speech_seconds == pytest.approx(2 * ben.speech_seconds)
    (named,) = model.predict(sorted(tmp_path.glob("anna/*")), by="speaker")
    assert named.age == anna.age
    assert "2 files in one folder were taken to be one speaker's" in named.note


def test_arrays_by_speaker_are_pooled_as_files_are(model, tmp_path):
    voice, rate = soundfile.read(VOICE, dtype="int16")
    parts = [voice[: 3 * rate], voice[3 * rate :], 0 * voice]
    paths = [tmp_path / f"{number}.wav" for number in range(3)]
    for path, part in zip(paths, parts, strict=True):
        soundfile.write(path, part, rate)
    (arrays,), (files,) = (model.predict(each, rate, by="speaker") for each in (parts, paths))
    assert arrays.age == pytest.approx(files.age, abs=1e-3)
    assert "1 of 3 unusable" in arrays.note


def test_bytes_and_open_files_agree_with_paths(model):
    data = VOICE.read_bytes()
    with VOICE.open("rb") as file:
        found = [model.predict(data), *model.predict([file, io.BytesIO(data), bytearray(data)])]
        assert not file.closed
    assert [each.age for each in found] == pytest.approx([model.predict(VOICE).age] * 4, abs=1e-3)
    assert [each.id for each in found] == ["0", str(VOICE), "1", "2"]
    assert [(each.age, each.ok) for each in model.predict([b"", b"words"])] == [(None, False)] * 2


def test_threads_may_share_a_model_and_blas_gets_its_threads_back(model):
    voice, rate = soundfile.read(VOICE)
    calls = [[voice[1000 * n :], voice[: -1000 * n]] for n in range(1, 9)]
    expected = [model.predict(call, rate, nj=2) for call in calls]
    with threadpool_limits(2, user_api="blas"), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        assert list(pool.map(lambda call: model.predict(call, rate, nj=2), calls)) == expected
        assert threadpool_info() == before


def test_the_version():
    assert voxage.__version__ == version("voxage")
