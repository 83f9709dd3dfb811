from collections import Counter
from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest

from voxage.base.errors import VoxageError
from voxage.config import load_config
from voxage.data.corpus import Corpus
from voxage.data.corpus_info import read_corpus_info, stale_reason
from voxage.data.datadir import read_data_dir, write_data_dir
from voxage.data.prepare import write_sets, write_ubm_set
from voxage.data.split import cell_of
from voxage.data.utterance import Source, Utterance

EDGES = [26, 55]


def config(*overrides):
    return load_config([], [f"group_edges={EDGES}", *overrides])


def people(ages, calls=1, prefix="s"):
    """A woman and a man of each age, in calls of six minutes."""
    return [
        Utterance(name, f"{prefix}{g}{n}", name, Source(f"/{prefix}{name}", end=360), age, g)
        for n, age in enumerate(ages)
        for g in "fm"
        for name in (f"{g}{n}.{call}" for call in range(calls))
    ]


def sets(root):
    return read_data_dir(root / "train"), read_data_dir(root / "test")


def cells(utterances):
    return Counter(cell_of(u, EDGES) for u in utterances)


def contents(root):
    return {p.relative_to(root): p.read_bytes() for p in root.rglob("*") if p.is_file()}


def test_the_split_is_stratified_seeded_and_repeatable(tmp_path):
    corpus = Corpus(people([20] * 6 + [40] * 12 + [60] * 3 + [10, None]))
    for name, seed in [("a", 0), ("b", 0), ("c", 1)]:
        write_sets("x", corpus, config(f"seed={seed}", "data.age_range=[18,81]"), tmp_path / name)
    _, test = sets(tmp_path / "a")
    assert cells(test) == {(g, group): n for g in "fm" for group, n in enumerate([2, 4, 1])}
    assert contents(tmp_path / "a") == contents(tmp_path / "b")
    assert sets(tmp_path / "c")[1] != test
    assert list(read_corpus_info(tmp_path / "a").dropped.values()) == [2, 2]


@pytest.mark.parametrize("seed", range(5))
def test_a_lone_speaker_trains_and_a_child_at_two_ages_stays_in_one_set(tmp_path, seed):
    first = people([20] * 8 + [60])
    later = [
        replace(u, id="later", age=u.age + 9, source=replace(u.source, start=360, end=None))
        for u in first
    ]
    write_sets("x", Corpus(first + later), config(f"seed={seed}"), tmp_path)
    train, test = sets(tmp_path)
    assert not {u.speaker for u in train} & {u.speaker for u in test}
    assert cells(train)["f", 2] == cells(train)["m", 2] == 2


def test_sets_are_drawn_only_when_the_corpus_asks(tmp_path):
    settings = config("data.example=recording", "data.set_sizes={f: [5,7,9], m: [5,7,2]}")
    utterances = people([20] * 9 + [40] * 9 + [60] * 4, calls=2)
    write_sets("x", Corpus(utterances, draw_sets=True), settings, tmp_path)
    for drawn in sets(tmp_path):
        assert [cells(drawn)[g, group] for g in "fm" for group in range(3)] == [5, 7, 4, 5, 7, 2]
    assert "scaled down (f 55+: 4 and 4 of 9)" in read_corpus_info(tmp_path).notes[-1]
    write_sets("x", Corpus(utterances), settings, tmp_path)
    assert sum(map(len, sets(tmp_path))) == len(utterances)


def test_the_ubm_set_is_even_and_free_of_test_speakers_under_any_name(tmp_path):
    utterances = people([20] * 6 + [40] * 30 + [60] * 6, calls=2)
    settings = config("data.ubm_hours=2.4")
    write_sets("x", Corpus(utterances), settings, tmp_path)
    test_audio = {u.source.location for u in sets(tmp_path)[1]}
    for alias in ("", "alias"):
        renamed = [replace(u, speaker=alias + u.speaker) for u in utterances]
        write_ubm_set("x", Corpus(renamed), settings, tmp_path)
        ubm = read_data_dir(tmp_path / "ubm")
        assert list(cells(ubm).values()) == [4] * 6
        assert len({u.speaker for u in ubm}) == 24
        assert not test_audio & {u.source.location for u in ubm}
    assert "data.ubm_hours" in stale_reason(tmp_path, config())
    write_sets("x", Corpus(utterances), settings, tmp_path)
    assert not (tmp_path / "ubm").exists()


def test_only_what_shaped_the_data_makes_it_stale(tmp_path):
    (labels := tmp_path / "labels").write_text("7")
    corpus = Corpus(people([20] * 3), test_speakers={"sf0"}, label_files=[labels])
    write_sets("x", corpus, config(), tmp_path / "data")
    labels.write_text("7")
    assert (
        stale_reason(tmp_path / "data", config("seed=5", "data.skip_bad_recordings=true")) is None
    )
    assert "data.age_range" in stale_reason(tmp_path / "data", config("data.age_range=[1,99]"))
    labels.write_text("8")
    assert "labels has changed" in stale_reason(tmp_path / "data", config())


def test_a_stop_at_any_rename_leaves_one_whole_run_or_no_training_set(tmp_path, monkeypatch):
    old, new = Corpus(people([20] * 3, prefix="old")), Corpus(people([20] * 3, prefix="new"))
    rename = Path.rename
    for allowed in count():
        write_sets("old", old, config(), tmp_path)
        write_ubm_set("old", old, config(), tmp_path)
        renames = count()

        def stopping(path, target, renames=renames, allowed=allowed):
            if next(renames) == allowed:
                raise KeyboardInterrupt
            return rename(path, target)

        with monkeypatch.context() as patch:
            patch.setattr(Path, "rename", stopping)
            try:
                write_sets("new", new, config(), tmp_path)
                break
            except KeyboardInterrupt:
                pass
        if (tmp_path / "train").exists():
            assert {u.speaker[:3] for part in sets(tmp_path) for u in part} == {"old"}
            assert read_corpus_info(tmp_path).name == "old" and (tmp_path / "ubm").exists()
    assert allowed > 5
    assert sorted(path.name for path in tmp_path.iterdir()) == ["corpus.json", "test", "train"]


def test_hand_made_directories_are_not_overwritten(tmp_path):
    write_data_dir(tmp_path / "train", people([30]))
    with pytest.raises(VoxageError, match="--stage 2"):
        write_sets("x", Corpus(people([20] * 3)), config(), tmp_path)
    assert read_data_dir(tmp_path / "train")[0].age == 30


def test_an_empty_set_is_explained(tmp_path):
    with pytest.raises(VoxageError, match=r"left out 6 utterances outside data\.age_range"):
        write_sets("x", Corpus(people([20] * 3)), config("data.age_range=[0,18]"), tmp_path)
