import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from voxage.backend.heads import AgeScale, GroupHead


@pytest.mark.parametrize("logarithmic", [False, True])
def test_targets_are_standard_and_map_back_to_years(logarithmic):
    ages = np.array([0.0, 3.5, 20.0, 71.0])
    scale = AgeScale.fit(ages, logarithmic)
    targets = scale.targets(ages)
    assert (targets.mean(), targets.std()) == pytest.approx((0, 1))
    assert scale.years(targets) == pytest.approx(ages)
    assert scale.years(np.array([-9.0, 9.0])).tolist() == [0, 71]


def test_calibration_undoes_a_pull_toward_the_mean():
    ages = np.linspace(20, 70, 101)
    scale = AgeScale.fit(ages, logarithmic=False)
    shrunk = scale.targets(ages) / 2
    assert scale.calibrated(shrunk, ages).years(shrunk) == pytest.approx(ages)


def test_group_probabilities_match_linear_discriminant_analysis():
    rng = np.random.default_rng(0)
    groups = rng.choice(3, 20_000, p=[0.5, 0.4, 0.1])
    scores = np.eye(3)[groups] + rng.standard_normal((len(groups), 3)) @ rng.uniform(0, 1, (3, 3))
    head = GroupHead.fit(np.eye(3), scores, groups, np.bincount(groups) / len(groups), 2000)
    expected = LinearDiscriminantAnalysis().fit(scores, groups).predict_proba(scores)
    assert head.estimate(scores)[1] == pytest.approx(expected, abs=0.02)
