import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.vectors import generated
from voxage.backend.folds import speaker_folds
from voxage.backend.objectives import AgeObjective
from voxage.backend.reduction import Reduction
from voxage.backend.settings import RegressorSettings
from voxage.backend.train import tune
from voxage.backend.training_set import TrainingSet


@given(
    st.lists(st.tuples(st.integers(5, 80), st.integers(0, 30)), min_size=2),
    st.integers(2, 10),
    st.integers(0, 99),
)
def test_folds_keep_speakers_whole_and_are_even(examples, count, seed):
    ages, speakers = np.transpose(examples)
    folds = speaker_folds(ages, speakers, count, seed)
    sizes = [len(set(speakers[folds == fold])) for fold in range(count)]
    assert sum(sizes) == len(set(speakers))
    assert max(sizes) - min(sizes) <= 1


@pytest.mark.parametrize("count", [2, 3, 5])
def test_the_seed_changes_who_is_held_out_together_when_ages_are_exact(count):
    ages = np.random.default_rng(0).uniform(5, 15, 60)
    draws = [speaker_folds(ages, np.arange(60), count, seed) for seed in range(5)]
    assert len({(folds[:, None] == folds).tobytes() for folds in draws}) == 5
    for folds in draws:
        for run in folds[ages.argsort()].reshape(-1, count):
            assert sorted(run) == list(range(count))


@pytest.mark.parametrize("count", [3, 5])
def test_neighbours_in_age_are_never_held_out_together(count):
    for seed in range(20):
        assert np.diff(speaker_folds(np.linspace(5, 15, 23), np.arange(23), count, seed)).all()


@pytest.mark.parametrize("ages", [[6] * 9 + [8] * 2 + [12] * 10, [*range(9), 60, 70]])
def test_two_folds_part_the_speakers_of_a_thin_group(ages):
    for seed in range(20):
        first, second = speaker_folds(np.array(ages), np.arange(len(ages)), 2, seed)[9:11]
        assert first != second


def tuned(vectors, labels, reduction):
    objective = AgeObjective(labels, RegressorSettings(kernel="rbf", C=1, gamma=1, epsilon=0.1), 0)
    (found,) = tune(TrainingSet(vectors, labels, 5, 0), reduction, {"age": objective}).values()
    return found


def test_a_folds_fusion_weights_ignore_the_speakers_that_it_holds_out():
    (first, labels), (second, _) = generated(200, 20, signal=0), generated(200, 20, 1, signal=0)
    noise = second.branches[0]
    knowing = first.branches[0] + (labels.ages[:, None] - labels.ages.mean()) / 20
    data = TrainingSet([noise, knowing], labels, 5, 0)
    fold = data.folds[0]
    knowing = np.where(fold.held_out[:, None], -3 * knowing, knowing)
    spoilt = TrainingSet([noise, knowing], labels, 5, 0)
    assert fold.weights[1] > 0.6
    assert spoilt.folds[0].weights.tolist() == fold.weights.tolist()
    assert spoilt.weights.tolist() != data.weights.tolist()


@pytest.mark.parametrize("reduction", [Reduction(), Reduction("wppca", dimensions=[5])])
def test_untrainable_rows_are_scored_out_of_fold_and_change_nothing(reduction):
    examples, labels = generated(40, 150)
    vectors, thrice = examples.branches[0], np.tile(np.arange(40), 3)
    plain = tuned([vectors], labels, reduction)
    rows = np.vstack([vectors, vectors, 5 - vectors])
    labels = labels[thrice]
    labels.fitted = np.arange(120) < 40
    found = tuned([rows], labels, reduction)
    originals, copies, _ = found.held_out["age"].reshape(3, 40)
    assert originals == pytest.approx(plain.held_out["age"][:, 0], abs=5e-3)
    assert copies == pytest.approx(originals, abs=1e-3)
    (one,), (other,) = plain.subsystems, found.subsystems
    scores = [each.scorers[0].scores(each.join([vectors])) for each in (one, other)]
    assert scores[0] == pytest.approx(scores[1], abs=5e-3)
