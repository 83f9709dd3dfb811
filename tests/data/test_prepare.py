from collections import Counter
from dataclasses import replace

import pytest

from voxage.base.errors import VoxageError
from voxage.config import load_config
from voxage.data.corpus import Corpus
from voxage.data.corpus_info import read_corpus_info, stale_reason
from voxage.data.datadir import read_data_dir, write_data_dir
from voxage.data.prepare import write_sets, write_ubm_set
from voxage.data.prepared import check_up_to_date, remove_other_sets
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
    assert "data.ubm_hours" in stale_reason(tmp_path / "ubm", config())
    write_data_dir(tmp_path / "test_mine", people([30]))
    remove_other_sets(tmp_path, [])
    assert not (tmp_path / "ubm").exists() and (tmp_path / "test_mine/wav.scp").exists()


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


def speakers(root):
    return [{u.speaker for u in each} for each in sets(root)]


def test_added_and_returning_speakers_move_nobody(tmp_path):
    everyone = people(range(20, 60))
    write_sets("x", Corpus(everyone[:60]), config(), tmp_path)
    train, test = speakers(tmp_path)
    write_sets("x", Corpus(everyone[20:]), config(), tmp_path)
    write_sets("x", Corpus(everyone), config(), tmp_path)
    new_train, new_test = speakers(tmp_path)
    assert train < new_train and test < new_test and abs(len(new_test) - 80 / 3) < 3

    renamed = [replace(u, speaker=u.speaker[::-1]) for u in everyone]
    write_sets("x", Corpus(renamed), config(), tmp_path)
    assert {name[::-1] for name in speakers(tmp_path)[1]} == new_test
    write_sets("x", Corpus(everyone), config("seed=1"), tmp_path)
    assert speakers(tmp_path)[1] != new_test


def test_a_split_follows_its_own_corpus_into_a_pool(tmp_path):
    ours = people(range(20, 50))
    others = [replace(u, source=Source(f"/other/{u.id}")) for u in ours]
    for size in (20, 60):
        write_sets("x", Corpus(ours[:size]), config(), tmp_path / "data")
    write_sets("x", Corpus(others), config(), tmp_path / "alone")
    for name, utterances in (("a", ours), ("b", others)):
        part = tmp_path / "data/corpora" / name
        write_sets("x", Corpus(utterances), config(), part, tmp_path / "data")
    assert speakers(tmp_path / "data/corpora/a") == speakers(tmp_path / "data")
    assert speakers(part) == speakers(tmp_path / "alone") != speakers(tmp_path / "data")


def test_speakers_added_one_at_a_time_reach_the_test_set(tmp_path):
    everyone = people(range(20, 29))
    for size in range(9, 19):
        write_sets("x", Corpus(everyone[:size]), config(), tmp_path)
    assert len(speakers(tmp_path)[1]) == 6


def test_drawn_sets_keep_their_speakers(tmp_path):
    settings = config("data.set_sizes={f: [3,3,3], m: [3,3,3]}")
    everyone = people([20, 40, 60] * 12)
    write_sets("x", Corpus(everyone[:50], draw_sets=True), settings, tmp_path)
    first = speakers(tmp_path)
    write_sets("x", Corpus(everyone, draw_sets=True), settings, tmp_path)
    assert speakers(tmp_path) == first


@pytest.mark.parametrize("official", [None, {"sf0"}])
def test_a_fraction_of_zero_trains_on_everyone(tmp_path, official):
    corpus, everyone = Corpus(people([20] * 3), official), config("data.test_fraction=0")
    write_sets("x", corpus, config(), tmp_path)
    with pytest.raises(VoxageError, match="test_fraction"):
        check_up_to_date(tmp_path, everyone, is_split=True)
    write_sets("x", corpus, everyone, tmp_path)
    assert len(read_data_dir(tmp_path / "train")) == 6 and not (tmp_path / "test").exists()
    with pytest.raises(VoxageError, match="test_fraction"):
        check_up_to_date(tmp_path, config(), is_split=True)


def test_hand_made_directories_are_not_overwritten(tmp_path):
    write_data_dir(tmp_path / "train", people([30]))
    with pytest.raises(VoxageError, match="--stage 2"):
        write_sets("x", Corpus(people([20] * 3)), config(), tmp_path)
    assert read_data_dir(tmp_path / "train")[0].age == 30


def test_an_empty_set_is_explained(tmp_path):
    with pytest.raises(VoxageError, match=r"left out 6 utterances outside data\.age_range"):
        write_sets("x", Corpus(people([20] * 3)), config("data.age_range=[0,18]"), tmp_path)
