"""augment_data.py, combine_data.py and subset_data.py."""

import runpy
import sys
from collections import Counter
from dataclasses import replace

import pytest

from support.data_dirs import kaldi_objections, write_lines, write_noise
from support.recipes import ROOT
from voxage.base.dry_run import DRY_RUN, StaleError
from voxage.config import load_config
from voxage.data.corpus import Corpus
from voxage.data.corpus_info import info_of
from voxage.data.datadir import read_data_dir, write_data_dir
from voxage.data.examples import condition_of, group_examples, originals_of
from voxage.data.prepare import write_sets
from voxage.data.utterance import Source, Utterance


@pytest.fixture
def step(monkeypatch, tmp_path):
    """Run a step's command line in this process, and return its error message if any."""
    monkeypatch.chdir(tmp_path)

    def run(line, dry=False):
        script, *words = line.split()
        monkeypatch.setattr(sys, "argv", [script, *words])
        token = DRY_RUN.set(dry)
        try:
            runpy.run_path(str(ROOT / "steps" / script), run_name="__main__")
        except SystemExit as end:
            return end.code
        finally:
            DRY_RUN.reset(token)

    return run


def people(count, place="a", seconds=10):
    return [
        Utterance(
            f"{n}-{k}", str(n), f"{n}.{k}", Source(f"/{place}/{n}.{k}", end=seconds), 6 + n % 9, "f"
        )
        for n in range(count)
        for k in range(2)
    ]


def examples(folder):
    return group_examples(read_data_dir(folder, need_ages=False), "speaker")


def test_copies_are_seeded_apart_and_traceable(step, tmp_path):
    write_data_dir("data", people(4))
    for out, seed in (("a", 0), ("b", 0), ("c", 1)):
        assert step(f"augment_data.py --set seed={seed} data {out}") is None
    copies = examples("a")
    assert copies == examples("b") != examples("c")
    assert Counter(originals_of(copies, examples("data")).values()) == dict.fromkeys("0123", 3)
    assert len({u.source.degradation for each in copies.values() for u in each}) == 12
    assert kaldi_objections(tmp_path / "a") == []

    step("augment_data.py --for testing data conditions")
    found = Counter(condition_of(each[0]) for each in examples("conditions").values())
    assert found == {"noise": 4, "echo": 4, "telephone": 4}


@pytest.mark.parametrize(
    ("count", "seconds", "made"), [(400, 5, 300), (70, 9000, 60), (2, 9000, 6)]
)
def test_the_work_is_bounded(step, count, seconds, made):
    write_data_dir("data", people(count, seconds=seconds))
    step("augment_data.py data out")
    copies = examples("out")
    assert len(copies) == made
    assert len({each[0].speaker for each in copies.values()}) == min(count, made)
    assert {sum(u.source.end for u in each) for each in copies.values()} == {min(2 * seconds, 240)}


def test_a_whole_file_is_cut_only_if_it_is_long(step, tmp_path):
    files = [(n, write_noise(tmp_path / f"{n}.wav", n, seconds=n)) for n in (1, 3)]
    write_lines(tmp_path / "data", wav_scp=[*files, (9, "/gone.wav")])
    step("augment_data.py --set augmentation.max_example_seconds=2 data out")
    ends = {u.original: u.source.end for u in read_data_dir("out", need_ages=False)}
    assert ends == {"1": None, "3": 2}


def test_only_audio_and_settings_make_copies_stale(step, tmp_path):
    write_data_dir("data", people(3))
    step("augment_data.py data out")
    write_data_dir("data", [replace(u, age=int(u.id[-1]) + 20, gender="m") for u in people(3)])
    step("augment_data.py data out", dry=True)
    with pytest.raises(StaleError):
        step("augment_data.py --set augmentation.enabled=false data out", dry=True)
    write_data_dir("data", people(4))
    with pytest.raises(StaleError):
        step("augment_data.py data out", dry=True)
    step("augment_data.py --set augmentation.enabled=false data out")
    assert not (tmp_path / "out").exists()
    step("augment_data.py --set augmentation.enabled=false data out", dry=True)


def test_users_give_their_own_noise_and_rooms(step, tmp_path):
    write_data_dir("data", people(9))
    own = "--set augmentation.noises=[noise] --set augmentation.impulse_responses=[hall.wav]"
    assert "augmentation.noises names" in step(f"augment_data.py {own} data out")
    write_noise(tmp_path / "noise/street/bus.wav", 0)
    write_noise(tmp_path / "hall.wav", 1)
    step(f"augment_data.py {own} data out")
    drawn = (tmp_path / "out/utt2degradation").read_text()
    assert f"noise_file={tmp_path}/noise/street/bus.wav" in drawn and "hall.wav" in drawn


def test_speakers_of_two_corpora_stay_two(step, tmp_path):
    for name in ("a", "b", "c"):
        write_data_dir(f"{name}/data/train", people(3, name))
    step("combine_data.py a/data/train b/data/train two")
    step("combine_data.py two c/data/train three")
    pooled = read_data_dir("three")
    assert {u.speaker for u in pooled} == {f"{name}_{n}" for name in "abc" for n in range(3)}
    assert len(pooled) == 18 and all(u.source.location[1] == u.corpus for u in pooled)
    assert kaldi_objections(tmp_path / "three") == []

    assert "name of its own" in step(
        "combine_data.py --name x --name x a/data/train b/data/train o"
    )
    assert "Nothing was changed" in step("combine_data.py a/data/train two b/data/train")
    step("combine_data.py two c/data/train three", dry=True)
    write_data_dir("c/data/train", people(4, "c"))
    with pytest.raises(StaleError):
        step("combine_data.py two c/data/train three", dry=True)


def test_a_voice_in_two_corpora_ends_on_one_side(step, tmp_path):
    for name, tested in (("a", {"0", "1"}), ("b", {"1", "2"})):
        corpus = Corpus(people(4), tested, synthetic=name == "b")
        write_sets(name, corpus, load_config([], []), tmp_path / name)
    step("combine_data.py a b both")
    assert {u.speaker for u in read_data_dir("both/test")} == {"a_1", "b_1"}
    assert len(read_data_dir("both/train")) == 12 and info_of(tmp_path / "both/train").synthetic


def test_a_subset_meets_every_condition(step, tmp_path):
    ranged = [
        replace(u, age_range=(7, 9 + int(u.speaker))) if u.speaker in "12" else u for u in people(6)
    ]
    write_data_dir("data", ranged)
    write_lines(tmp_path, kept=[[0], [1], [2], [3, "f"], [4]], barred=[[0]], slip=[[77]])
    conditions = "--speakers kept --without-speakers barred --age-range 6 10 --per-speaker 1"
    step(f"subset_data.py {conditions} data out")
    assert [u.speaker for u in read_data_dir("out")] == ["1", "3"]
    assert set(read_data_dir("out")) < set(read_data_dir("data"))
    assert "77" in step("subset_data.py --speakers slip data out")
    assert "nothing in data" in step("subset_data.py --age-range 60 70 data out")
