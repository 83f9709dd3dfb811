import os

import numpy as np
import pytest

from voxage.base.errors import VoxageError
from voxage.data.utterance import Source
from voxage.features.frontend import Features
from voxage.features.settings import FeatureSettings
from voxage.features.store import FeatureReader, read_index, source_keys, write_shard

SETTINGS = FeatureSettings()


def features(count):
    rng = np.random.default_rng(count)
    return Features(rng.random((count, 24), dtype=np.float32), rng.random(count) < 0.5)


def test_features_and_problems_read_back(tmp_path):
    write_shard(tmp_path, {"a": features(5), "b": "it is empty", "c": features(9)}, SETTINGS)
    index = read_index(tmp_path)
    with FeatureReader() as reader:
        found = reader.read(index["c"])
    assert np.array_equal(found.frames, features(9).frames)
    assert np.array_equal(found.speech, features(9).speech)
    assert (index["b"].problem, index["b"].frames) == ("it is empty", 0)


def test_a_later_success_wins_over_a_problem_whatever_the_shards_are_named(tmp_path):
    for number in range(6):
        write_shard(tmp_path, {f"a{number}": "cannot be read", "other": features(2)}, SETTINGS)
        write_shard(tmp_path, {f"a{number}": features(3)}, SETTINGS)
    assert not any(entry.problem for entry in read_index(tmp_path).values())


def test_a_truncated_shard_is_refused_by_name(tmp_path):
    write_shard(tmp_path, {"a": features(500)}, SETTINGS)
    (shard,) = tmp_path.iterdir()
    os.truncate(shard, shard.stat().st_size // 2)
    with pytest.raises(VoxageError, match=shard.name):
        read_index(tmp_path)


def test_a_key_changes_with_the_file_also_when_a_command_reads_it(tmp_path):
    path = tmp_path / "a b.wav"
    sources = [Source(str(path)), Source(f"cat '{path}'|sox - -t wav -", is_command=True)]
    sources.append(Source(f"{path}:0"))
    path.write_bytes(b"one")
    before = source_keys(sources)
    assert source_keys(sources) == before
    path.write_bytes(b"other")
    assert not set(source_keys(sources).values()) & set(before.values())
