from dataclasses import replace

import numpy as np
import pytest

from support.experiments import ADULTS, make_utterances, run_experiment, sweep
from voxage.base.errors import VoxageError
from voxage.evaluation.pooling import pool
from voxage.evaluation.predictions import Predictions
from voxage.evaluation.report.pooled import Column, pooled_table
from voxage.evaluation.results import Key

AGES = np.random.default_rng(0).integers(18, 75, (2, 60))
TRAIN, TEST = make_utterances("a", AGES[0]), make_utterances("b", AGES[1])
SYSTEMS = sweep(["new", "wppca"], [10, 40], conditions=[])


def run(folder, test=TEST, systems=SYSTEMS, **changes):
    return run_experiment(folder, systems, TRAIN, test, ADULTS, **changes)


def key(system, metric="mae"):
    return Key(system, "whole", "all", metric)


def test_pooled_figures_are_the_means_of_the_runs(tmp_path):
    folders = [tmp_path / name for name in "xyz"]
    runs = [run(folder, TEST[10 * index :][:40]) for index, folder in enumerate(folders)]
    pooled = pool(folders, [], None, 0)
    for each in (key("new_10"), key("median_baseline"), key("new_40", "mae_minus_reference")):
        assert pooled.results[each].value == pytest.approx(np.mean([r[each].value for r in runs]))
    (row, *_) = pooled_table(pooled, [Column.parse("sd:gender=f/mae")]).rows
    women = [each[Key("none", "whole", "gender=f", "mae")].value for each in runs]
    assert row[1].text == f"{np.std(women, ddof=1):.2f}"
    with pytest.raises(VoxageError, match="Did you mean 'whole/all/mae'"):
        pooled_table(pooled, [Column.parse("mea")])


def test_testing_the_same_speakers_again_does_not_narrow_an_interval(tmp_path):
    folders = [tmp_path / name for name in "xyz"]
    alone, *_ = map(run, folders)
    assert pool(folders, [], None, 0).results[key("none")] == pytest.approx(alone[key("none")])


def test_a_gain_on_one_seed_of_three_is_not_clear(tmp_path):
    folders = [tmp_path / name for name in "xyz"]
    for folder, share in zip(folders, (0.5, 1.01, 1.01), strict=True):
        run(folder)
        rival = Predictions.read(folder / "wppca_10.tsv", ADULTS.names)
        ages = rival.age + share * (rival.predicted_age - rival.age)
        replace(rival, predicted_age=ages).write(folder / "new_10.tsv")
    change = key("new_10", "mae_minus_reference")
    assert pool(folders[:1], [], "wppca", 0).results[change].is_clearly_negative
    pooled = pool(folders, [], "wppca", 0).results[change]
    assert pooled.value < 0 < pooled.high


def test_the_reference_is_a_system_or_a_reducer_at_each_dimension(tmp_path):
    run(tmp_path)
    for reference, rival in (("wppca", "wppca_40"), ("new_10", "new_10")):
        results = pool([tmp_path], [], reference, 0).results
        assert results[key("new_40", "mae_minus_reference")].value == pytest.approx(
            results[key("new_40")].value - results[key(rival)].value
        )
        assert key(rival, "mae_minus_reference") not in results
    with pytest.raises(VoxageError, match="Did you mean 'wppca'"):
        pool([tmp_path], [], "wpca", 0)


def test_runs_that_do_not_belong_together_are_refused(tmp_path):
    run(tmp_path / "x")
    run(tmp_path / "other", corpus="another")
    run(tmp_path / "fewer", systems=SYSTEMS[:-1])
    for second, cause in (("other", "another test corpus"), ("x", "same run"), (".", "holds no")):
        with pytest.raises(VoxageError, match=cause):
            pool([tmp_path / "x", tmp_path / second], [], None, 0)
    table = pooled_table(pool([tmp_path / "x", tmp_path / "fewer"], [], None, 0), [])
    assert "left out: wppca_40" in table.note
