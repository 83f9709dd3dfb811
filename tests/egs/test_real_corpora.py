"""The recipes' accuracy on real speech."""

import sys

import numpy as np
import pytest

from support.recipes import CHILDREN, FISHER, command, predictions, result, run_recipe
from voxage.data.datadir import read_data_dir
from voxage.evaluation.results import MEDIAN_BASELINE, TRANSCRIPT_BASELINE

pytestmark = pytest.mark.slow


def assert_honest_in_noise_and_echo(work):
    assert result(work, "baseline", "answered") >= 0.98
    for condition in ("noise", "echo"):
        assert result(work, "baseline", "interval_coverage", condition) >= 0.85
        assert result(work, "baseline", "answered", condition) >= 0.7


def test_children_on_speechocean762(shared, tmp_path):
    corpus, work = tmp_path / "speechocean762", tmp_path / "work"
    command(sys.executable, shared / "corpora/unpack_speechocean762.py", corpus)
    output = run_recipe(CHILDREN, work, "--corpus", "speechocean762", "--corpus-dir", corpus)
    # The median is scored on the children who got an age, so that the comparison is paired.
    median = np.median(
        list({u.speaker: u.age for u in read_data_dir(work / "data/train")}.values())
    )
    rows = predictions(work).values()
    errors = np.array([abs(float(row["age"]) - median) for row in rows])
    answered = errors[[bool(row["predicted_age"]) for row in rows]]
    assert errors.mean() == pytest.approx(2.53, abs=0.01)
    assert result(work, MEDIAN_BASELINE, "mae") == pytest.approx(answered.mean(), abs=1e-4)
    assert result(work, "baseline", "regressor_mae") <= 2.05
    assert result(work, "baseline", "mae") <= 2.05
    assert result(work, "baseline", "mae", "utterances") <= 2.2
    assert result(work, TRANSCRIPT_BASELINE, "mae") < 1.3
    assert_honest_in_noise_and_echo(work)
    assert "words alone" in " ".join(output.split()).lower()


def test_adults_of_the_accent_archive(shared, tmp_path):
    corpus = ["--corpus", "accent_archive", "--corpus-dir", shared / "corpora/accent_archive"]
    run_recipe(FISHER, tmp_path, *corpus, settings={"reducers": "[none]"})
    assert result(tmp_path, "baseline", "gender_mean_eer") <= 0.36
    assert result(tmp_path, "baseline", "mae") <= 0.85 * result(tmp_path, MEDIAN_BASELINE, "mae")
    assert_honest_in_noise_and_echo(tmp_path)
    for condition in ("whole", "crops"):
        assert 0.85 <= result(tmp_path, "baseline", "interval_coverage", condition) <= 0.95
