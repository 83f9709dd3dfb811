import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from voxage.backend.labels import Labels


def labels_of(speakers, ages):
    return Labels(np.array(ages, float), np.array(speakers, str), np.full(len(ages), ""))


@given(
    st.lists(st.tuples(st.integers(0, 30), st.integers(5, 80)), min_size=2),
    st.integers(2, 10),
    st.integers(0, 99),
)
def test_folds_keep_speakers_whole_and_are_even(examples, count, seed):
    labels = labels_of(*zip(*examples, strict=True))
    folds = labels.folds(count, seed)
    speakers_by_fold = [set(labels.speakers[folds == fold]) for fold in range(count)]
    sizes = list(map(len, speakers_by_fold))
    assert sum(sizes) == labels.speaker_count
    assert max(sizes) - min(sizes) <= 1


def test_the_two_speakers_of_a_thin_group_are_never_held_out_together():
    labels = labels_of(range(22), [6] * 10 + [8] * 2 + [12] * 10)
    for seed in range(20):
        first, second = labels.folds(5, seed)[10:12]
        assert first != second
