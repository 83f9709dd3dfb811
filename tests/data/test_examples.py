import pytest

from voxage.data.examples import group_examples, originals_of
from voxage.data.utterance import Source, Utterance


def grouped(unit, *rows):
    utterances = [Utterance(*row[:3], Source(row[0]), row[3]) for row in rows]
    return {name: [u.id for u in each] for name, each in group_examples(utterances, unit).items()}


def test_a_speaker_gives_an_example_for_each_age_but_not_for_each_day():
    ages = {"a": 6.4, "b": 6.403, "c": 6.4 + 1 / 12, "d": 8.0}
    rows = [(name, "007", name, age) for name, age in ages.items()] + [("e", "8", "e", None)]
    assert grouped("speaker", *rows) == {
        "007@6.4": ["a", "b"],
        "007@6.48333": ["c"],
        "007@8": ["d"],
        "8": ["e"],
    }


def test_two_speakers_in_one_recording_are_two_examples():
    rows = [("a", "x", "one", 9), ("b", "y", "one", 9), ("c", "x", "two", 9), ("d", "x", "two", 9)]
    assert grouped("recording", *rows) == {"one@x": ["a"], "one@y": ["b"], "two": ["c", "d"]}


@pytest.mark.parametrize("unit", ["speaker", "recording"])
def test_copies_are_pooled_only_with_copies_of_their_kind(unit):
    ids = {"a": None, "b": None, "a-echo": "a", "b-echo": "b", "a-noise": "a", "x": "b", "y": "b"}
    utterances = [Utterance(name, "s", "r", Source("/r"), original=of) for name, of in ids.items()]
    examples = group_examples(utterances, unit)
    members = [[u.id for u in each] for each in examples.values()]
    assert members == [["a", "b"], ["x"], ["y"], ["a-echo", "b-echo"], ["a-noise"]]
    first, *copies = examples
    assert originals_of(examples, {first: examples[first]}) == dict.fromkeys(copies, first)
    parted = {"a": utterances[:1], "b": utterances[1:2]}
    assert copies[2] not in originals_of(examples, parted)
