from dataclasses import replace

import numpy as np
import pytest

from support.experiments import (
    CHILDREN,
    make_predictions,
    make_utterances,
    run_experiment,
    system,
    telling_text,
    write_experiment,
)
from voxage.base.errors import VoxageError
from voxage.evaluation.baselines import Baselines
from voxage.evaluation.experiment import evaluate
from voxage.evaluation.predictions import Predictions
from voxage.evaluation.results import Key

TRAIN_AGES, TEST_AGES = np.random.default_rng(0).integers(6, 16, (2, 40))
TRAIN = make_utterances("a", TRAIN_AGES, each=2, text=telling_text)
TEST = make_utterances("b", TEST_AGES, each=2, text=telling_text)
SYSTEMS = [system("base", conditions=["utterances"]), system("other", reference="base")]
BASELINES = Baselines(TRAIN, TEST, "speaker", 0)


def overall(results, name, metric, condition="whole"):
    return results[Key(name, condition, "all", metric)]


def test_baselines_come_from_the_training_set(tmp_path):
    results = run_experiment(tmp_path, SYSTEMS, TRAIN, TEST, CHILDREN)
    median = overall(results, "median_baseline", "mae")
    assert median.value == pytest.approx(np.abs(TEST_AGES - np.median(TRAIN_AGES)).mean())
    width = np.ptp(np.percentile(TRAIN_AGES, [5, 95]))
    assert overall(results, "median_baseline", "interval_width").value == pytest.approx(width)
    for condition, examples in (("whole", 40), ("utterances", 80)):
        words = overall(results, "transcript_baseline", "mae", condition)
        assert words.value < median.value / 2
        assert words.examples == examples


def test_test_ages_do_not_reach_the_baselines():
    table = make_predictions(TEST, CHILDREN)
    relabelled = replace(BASELINES, test=[replace(each, age=50.0) for each in TEST])
    changed = relabelled.predict("whole", replace(table, age=table.age + 9))
    for name, baseline in BASELINES.predict("whole", table).items():
        np.testing.assert_array_equal(baseline.predicted_age, changed[name].predicted_age)


def test_differences_are_paired_on_the_examples_that_both_scored(tmp_path):
    manifest = write_experiment(tmp_path, SYSTEMS, TRAIN, TEST, CHILDREN)
    base = Predictions.read(tmp_path / "base.tsv", CHILDREN.names)
    extra = np.linspace(0.09, 0.11, 40) * np.sign(base.predicted_age - base.age)
    other = replace(base, predicted_age=base.predicted_age + extra)
    other.take(np.arange(30)[::-1]).write(tmp_path / "other.tsv")
    results = evaluate(manifest, tmp_path, BASELINES, 0)
    change, mae = (overall(results, "other", each) for each in ("mae_minus_reference", "mae"))
    assert 0.09 < change.low < change.value < change.high < 0.11
    assert change.examples == 30
    assert mae.high - mae.low > 0.4


def test_only_the_seed_moves_the_intervals(tmp_path):
    manifest = write_experiment(tmp_path, SYSTEMS[1:], TRAIN, TEST, CHILDREN)
    first, again, other = (evaluate(manifest, tmp_path, BASELINES, seed) for seed in (0, 0, 1))
    assert first == again
    assert overall(first, "other", "mae").value == pytest.approx(overall(other, "other", "mae")[0])
    assert overall(first, "other", "mae").low != overall(other, "other", "mae").low


def test_predictions_that_do_not_fit_the_data_are_refused(tmp_path):
    manifest = write_experiment(tmp_path, SYSTEMS, TRAIN, TEST, CHILDREN)
    with pytest.raises(VoxageError, match="speakers that the test data lacks, such as 'b0000'"):
        evaluate(manifest, tmp_path, replace(BASELINES, test=TEST[2:]), 0)
    with pytest.raises(VoxageError, match="not utterances of the test data"):
        evaluate(manifest, tmp_path, replace(BASELINES, unit="utterance"), 0)
    (tmp_path / "other.tsv").unlink()
    with pytest.raises(VoxageError, match=r"other\.tsv is missing"):
        evaluate(manifest, tmp_path, BASELINES, 0)
