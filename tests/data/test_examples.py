from voxage.data.examples import group_examples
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
