from dataclasses import replace

import numpy as np
import pytest

from support.experiments import CHILDREN, make_predictions, make_utterances, sweep
from voxage.base.errors import VoxageError
from voxage.evaluation.manifest import Manifest, SetSize
from voxage.evaluation.predictions import Predictions

TABLE = make_predictions(make_utterances("=s\t", [6, 7 + 1 / 12, 12]), CHILDREN)
MANIFEST = Manifest(
    corpus="école",
    synthetic=True,
    group_edges=[7, 8.5],
    whole_years=False,
    systems=sweep(["pca"], [np.int64(5)]),
    sets={"test": SetSize(speakers=2, examples=3)},
    setup=[("Seed", "0")],
    skipped_cells=[("pca_9", "too few vectors")],
)


@pytest.mark.parametrize(
    "absent",
    [(), ("predicted_age", "age_low", "age_high"), ("predicted_group", "probabilities", "scores")],
)
def test_predictions_read_back_with_either_head(tmp_path, absent):
    scores = np.where(np.arange(5) == 2, np.nan, TABLE.scores)
    table = replace(replace(TABLE, scores=scores), **dict.fromkeys(absent))
    table = replace(table, note=np.array(["", "a\nb", "-x"]), speech_seconds=np.ones(3))
    table.write(tmp_path / "a.tsv")
    read = Predictions.read(tmp_path / "a.tsv", CHILDREN.names)
    assert read.age.tolist() == table.age.tolist()
    for name, value in vars(table).items():
        if np.asarray(value).dtype == float:
            np.testing.assert_allclose(getattr(read, name), value, atol=1e-4)
        else:
            np.testing.assert_equal(getattr(read, name), value)


def test_predictions_for_other_groups_are_refused(tmp_path):
    TABLE.write(tmp_path / "a.tsv")
    with pytest.raises(VoxageError, match=r"score\.py"):
        Predictions.read(tmp_path / "a.tsv", ["<26", "26+"])


def test_the_manifest_reads_back(tmp_path):
    MANIFEST.write(tmp_path / "m.json")
    assert Manifest.read(tmp_path / "m.json") == MANIFEST


@pytest.mark.parametrize("content", ["", "[]", "3", '{"format_version": 2}', None])
def test_a_damaged_or_missing_manifest_names_the_step(tmp_path, content):
    if content is not None:
        (tmp_path / "m.json").write_text(content)
    with pytest.raises(VoxageError, match=r"score\.py"):
        Manifest.read(tmp_path / "m.json")
