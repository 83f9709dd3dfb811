import numpy as np
import pytest

from voxage.base.errors import VoxageError
from voxage.data.settings import DataSettings
from voxage.stages.dataset import Dataset
from voxage.stages.imported import ImportedVectors


@pytest.fixture
def imported(tmp_path):
    (tmp_path / "utt2spk").write_text("a1 a\na2 a\nb1 b\n")
    (tmp_path / "spk2age").write_text("a 30\nb 40\n")

    def read(skip=False, **vectors):
        np.savez(tmp_path / "x.npz", **vectors)
        settings = DataSettings(example="speaker", skip_bad_recordings=skip)
        found = ImportedVectors.read(
            tmp_path / "x.npz", Dataset(tmp_path, settings, need_audio=False)
        )
        return {name: each.tolist() for name, each in found.by_example.items()}

    return read


def test_vectors_are_of_utterances_or_of_speakers(imported):
    expected = {"a": [2, 3], "b": [5, 6]}
    assert imported(a1=[1, 2], a2=[3, 4], b1=[5, 6], other=[0, 0]) == expected
    assert imported(a=[2, 3], b=[5, 6]) == expected


def test_missing_vectors_are_refused_unless_skipped(imported):
    with pytest.raises(VoxageError, match=r"no vector for 2 utterances(.|\n)*a2\n  b1"):
        imported(a1=[1, 2])
    assert imported(skip=True, a1=[1, 2]) == {"a": [1, 2]}
    with pytest.raises(VoxageError, match=r"such as 'x'.*such as 'a1'"):
        imported(x=[1, 2])


def test_one_vector_under_two_speakers_is_refused(imported):
    with pytest.raises(VoxageError, match=r"same vector.*\n  a, b"):
        imported(a1=[1, 2], a2=[3, 4], b1=[3, 4])
