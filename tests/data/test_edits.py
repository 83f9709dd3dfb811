"""Preparing again never costs a user a file, in a work directory of this version or of 0.1."""

import os
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from voxage.base.errors import VoxageError
from voxage.base.ownership import LEDGER
from voxage.config import load_config
from voxage.data.corpus import Corpus
from voxage.data.datadir import read_data_dir
from voxage.data.prepare import write_sets
from voxage.data.utterance import Source, Utterance

CONFIG = load_config([], [])


def prepare(root, ages, **changes):
    (labels := root / "labels").write_text(repr([ages, changes]))
    utterances = [
        replace(Utterance("x", f"s{n}", "x", Source(f"/{n}.wav"), age, "f"), **changes)
        for n, age in enumerate(ages)
    ]
    write_sets("x", Corpus(utterances, label_files=[labels]), CONFIG, root / "data")


def contents(root):
    return {path: path.read_bytes() for path in (root / "data").rglob("*") if path.is_file()}


def ages_in(root):
    return {
        u.speaker: u.age for name in ("train", "test") for u in read_data_dir(root / "data" / name)
    }


def edit_an_age(root):
    path = root / "data/train/utt2age"
    first, *others = path.read_text().splitlines(keepends=True)
    path.write_text("".join([f"{first.split()[0]} 7.5\n", *others]))
    return first.split("-")[0]


@pytest.fixture(params=["this version", "0.1"])
def root(request, tmp_path):
    prepare(tmp_path, [8] * 9)
    if request.param == "0.1":
        for path in [*tmp_path.rglob(LEDGER), tmp_path / "data/split.json"]:
            path.unlink()
    return tmp_path


def test_edited_and_added_files_survive(root):
    speaker = edit_an_age(root)
    added = [root / "data" / name for name in ("train/a.wav", "test/notes/b", "train/text")]
    for path in added:
        path.parent.mkdir(exist_ok=True)
        path.write_text("s0-x mine\n")
    for _ in range(2):
        prepare(root, [8] * 9)
        assert ages_in(root)[speaker] == 7.5
    prepare(root, [8] * 9, gender="m")
    assert ages_in(root)[speaker] == 7.5 and read_data_dir(root / "data/train")[0].gender == "m"
    assert [path.read_text() for path in added] == ["s0-x mine\n"] * 3


def test_a_speaker_removed_by_hand_stays_out(root):
    speaker = read_data_dir(root / "data/train")[0].speaker
    for path in (root / "data/train").glob("[!.]*"):
        path.write_text("".join(path.read_text().splitlines(keepends=True)[1:]))
    prepare(root, [8] * 9)
    assert len(ages_in(root)) == 8 and speaker not in ages_in(root)


def test_a_change_on_both_sides_stops_with_advice_that_works(root):
    tested = {u.speaker for u in read_data_dir(root / "data/test")}
    edit_an_age(root)
    before = contents(root)
    with pytest.raises(VoxageError, match=r"train/utt2age\nNothing was changed. Move them away"):
        prepare(root, [8] * 15)
    assert contents(root) == before
    (root / "data/train/utt2age").unlink()
    prepare(root, [8] * 15)
    assert list(ages_in(root).values()) == [8] * 15
    assert tested < {u.speaker for u in read_data_dir(root / "data/test")}


def test_an_edit_that_the_corpus_then_gets_is_no_clash(root):
    speaker = edit_an_age(root)
    ages = [7.5 if f"s{n}" == speaker else 8 for n in range(9)]
    prepare(root, ages)
    prepare(root, [*ages, 9, 9, 9])
    assert len(ages_in(root)) == 12


def test_an_edit_back_to_an_earlier_age_is_an_edit(tmp_path):
    for ages in ([7] * 6, [8] * 6):
        prepare(tmp_path, ages)
    path = tmp_path / "data/train/utt2age"
    path.write_text(path.read_text().replace(" 8", " 7"))
    prepare(tmp_path, [8] * 6)
    assert {u.age for u in read_data_dir(path.parent)} == {7}


def test_a_spk2age_in_place_of_utt2age_is_not_overruled(tmp_path):
    prepare(tmp_path, [8] * 6)
    train = tmp_path / "data/train"
    (train / "spk2age").write_text((train / "spk2gender").read_text().replace(" f", " 9"))
    (train / "utt2age").unlink()
    prepare(tmp_path, [8] * 6)
    assert {u.age for u in read_data_dir(train)} == {9}


@pytest.mark.parametrize("rerun", [7, 8])
def test_a_stop_at_any_point_leaves_nothing_that_looks_whole(tmp_path, monkeypatch, rerun):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    for allowed in count():
        prepare(tmp_path, [7] * 6)
        calls = count()

        def stopping(action, calls=calls, allowed=allowed):
            def act(*args, **options):
                if next(calls) == allowed:
                    raise KeyboardInterrupt
                return action(*args, **options)

            return act

        with monkeypatch.context() as patch:
            for name in ("touch", "replace", "unlink"):
                patch.setattr(Path, name, stopping(getattr(Path, name)))
            try:
                prepare(tmp_path, [8] * 6)
                break
            except KeyboardInterrupt:
                pass
        try:
            assert len(set(ages_in(tmp_path).values())) == 1
        except VoxageError as error:
            assert "was interrupted" in str(error)
        prepare(tmp_path, [rerun] * 6)
        assert set(ages_in(tmp_path).values()) == {rerun}
    assert allowed > 8
