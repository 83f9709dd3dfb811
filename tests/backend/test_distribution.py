"""The distribution over age, on generated scores and vectors whose true posterior is known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from support.vectors import generated
from voxage.backend.calibration import AgeBins, Calibration
from voxage.backend.distribution import AgeDistribution
from voxage.backend.durations import BandTrainer
from voxage.backend.evidence import Evidence
from voxage.backend.labels import Labels
from voxage.backend.reduction import Reduction
from voxage.backend.system import System
from voxage.config import Config
from voxage.embed.embeddings import Embeddings
from voxage.model.model import Model, Training
from voxage.model.range_check import RangeCheck


def clean_evidence(count):
    return Evidence(*np.zeros((5, count)))


def labels_of(ages, ranges=None):
    return Labels(ages, np.arange(len(ages)).astype(str), np.full(len(ages), ""), ranges)


def calibrated(scores, labels, new_scores):
    found = Calibration.fit(scores, clean_evidence(len(scores)), labels, AgeBins.of(labels))
    return found.distribution(np.array(new_scores, float), clean_evidence(len(new_scores)))


def coverage(estimates, ages):
    return np.mean((estimates[:, 1] <= ages) & (ages <= estimates[:, 2]))


def width(estimates):
    return np.mean(estimates[:, 2] - estimates[:, 1])


def test_quantiles_and_shares_match_scipys_histogram():
    edges, heights = np.array([5.0, 6, 9, 20]), np.array([0.2, 0.5, 0.3])
    ours, theirs = (
        AgeDistribution(edges, heights),
        stats.rv_histogram((heights, edges), density=False),
    )
    assert ours.summary() == pytest.approx(theirs.ppf([0.5, 0.05, 0.95]))
    assert ours.between([7, 13]) == pytest.approx(np.diff(theirs.cdf([0, 7, 13, 99])))
    assert ours.under(18) == pytest.approx(theirs.cdf(18))
    assert replace(ours, whole_years=True).under(18) == pytest.approx(theirs.cdf(17.5))


def test_it_is_bayes_rule_for_gaussian_ages_and_errors():
    rng = np.random.default_rng(0)
    ages = rng.normal(50, 8, 3000)
    found = calibrated(ages + rng.normal(0, 8, 3000), labels_of(ages), [38, 50, 62])
    expected = stats.norm([[44], [50], [56]], np.sqrt(32)).ppf([0.5, 0.05, 0.95])
    assert found.summary() == pytest.approx(expected, abs=0.6)


def test_ranges_teach_what_exact_ages_would():
    """Taking each range for its middle would add the ranges' own spread to the interval."""
    rng = np.random.default_rng(0)
    ages = rng.uniform(20, 80, 3000)
    scores, low = ages + rng.normal(0, 4, 3000), ages // 10 * 10
    found = calibrated(scores, labels_of(low + 5, np.c_[low, low + 10]), [40, 50, 57])
    expected = stats.norm([[40], [50], [57]], 4).ppf([0.5, 0.05, 0.95])
    assert found.summary() == pytest.approx(expected, abs=0.8)


def test_open_ranges_do_not_stretch_the_ages_to_their_limit():
    labels = labels_of(np.array([49.0, 30, 11.5]), np.array([[18, 120], [np.nan] * 2, [10, 13]]))
    assert labels.span == (10, 79)


def test_a_score_that_falls_with_age_is_not_believed():
    ages = np.arange(6.0, 14)
    found = calibrated(-ages, labels_of(ages), [-6, -13]).summary()
    assert found[0] == pytest.approx(found[1])
    assert found[0, 1] < 7 and found[0, 2] > 12


def test_one_fractional_label_moves_no_boundary():
    groups = labels_of(np.array([6, 7, 8, 9, 10, 6.7])).groups([7, 9])
    assert groups.boundaries.tolist() == [6.5, 8.5]
    assert groups.of_labels([6.7, 7]).tolist() == [0, 1]
    assert labels_of(np.array([6.2, 7.5, 8, 9.1])).groups([7, 9]).boundaries.tolist() == [7, 9]


def degraded(examples, seed):
    """Noise hides most of the age, makes everyone seem older, and leaves a mark of its own."""
    vectors = examples.branches[0].copy()
    vectors[:, 0] = vectors[:, 0] / 4 + 2 + np.random.default_rng(seed).normal(0, 1, len(vectors))
    vectors[:, 2] += 6
    return replace(examples, branches=[vectors])


def model_of(examples, labels, **settings):
    config = Config(**{"group_edges": [26, 55], "regressor": {"C": 1, "epsilon": 0.1}} | settings)
    trainer = BandTrainer(examples, labels, config.gender_dependent, config.folds, config.seed)
    system = System([trainer.train(config, Reduction())[None]])
    training = Training(True, labels.speaker_count, len(labels), *labels.span)
    return Model([], system, labels.groups(config.group_edges), training)


def estimate(model, examples):
    return model.estimate(examples, np.full(len(examples), ""))


@pytest.fixture(scope="module")
def models():
    """Without degraded copies, and calibrated on them."""
    examples, labels = generated(300, 10)
    everyone = np.ones(300, bool)
    copies = Labels(labels.ages, labels.speakers, labels.genders, None, everyone, ~everyone)
    both = Embeddings.stacked([examples, degraded(examples, 0)]), Labels.stacked([labels, copies])
    return model_of(examples, labels), model_of(*both)


def test_degraded_copies_keep_the_interval_honest_and_leave_clean_audio_alone(models):
    new, truth = generated(2000, 10, seed=1)
    before, after = (estimate(model, degraded(new, 1)).ages for model in models)
    assert coverage(before, truth.ages) < 0.7
    assert 0.87 < coverage(after, truth.ages) < 0.97
    before, after = (estimate(model, new) for model in models)
    assert 0.87 < coverage(after.ages, truth.ages) < 0.94
    assert width(after.ages) < 1.05 * width(before.ages)
    assert after.regressor_ages == pytest.approx(before.regressor_ages, abs=0.05)
    assert after.scores == pytest.approx(before.scores, abs=0.01)


def test_the_interval_widens_far_from_the_training_audio(models):
    new, _ = generated(200, 10, seed=1)
    far = replace(new, log_likelihood=new.log_likelihood - 8)
    assert width(estimate(models[1], far).ages) > 1.5 * width(estimate(models[1], new).ages)


def test_the_interval_widens_with_less_speech():
    examples, labels = generated(600, 4, signal=1.5)
    seconds = np.geomspace(2, 20, 600)
    examples.branches[0][:, 0] += np.random.default_rng(1).normal(0, 10 / seconds)
    model = model_of(replace(examples, speech_seconds=seconds), labels, classifier=False)
    same = Embeddings([np.zeros((2, 4), np.float32)], np.array([2.0, 20.0]), np.zeros(2))
    short, long = np.diff(estimate(model, same).ages[:, 1:])
    assert short > 1.3 * long


def test_the_group_holds_the_age_and_the_probabilities_are_the_distributions(models):
    found = estimate(models[1], generated(300, 10, seed=1)[0])
    assert found.groups.tolist() == np.digitize(found.ages[:, 0], [25.5, 54.5]).tolist()
    assert found.probabilities.sum(axis=1) == pytest.approx(1)
    assert found.probabilities[:, 0] == pytest.approx(found.distribution.under(26))


def test_a_classifier_alone_gives_a_distribution_and_so_do_vectors_without_audio():
    (examples, labels), (new, truth) = generated(200, 10), generated(500, 10, seed=1)
    bare, new = (
        Embeddings(each.branches, *np.full((2, len(each)), np.nan)) for each in (examples, new)
    )
    found = estimate(model_of(bare, labels, regressor=False, select_by="eer"), new)
    assert found.regressor_ages is None
    assert np.abs(found.ages[:, 0] - truth.ages).mean() < 8
    assert coverage(found.ages, truth.ages) > 0.85


def test_speakers_with_no_gender_join_the_back_end_that_they_sound_like():
    examples, labels = generated(120, 10)
    some = Labels(labels.ages, labels.speakers, np.where(np.arange(120) % 3, labels.genders, ""))
    sets = BandTrainer(examples, some, True, 5, 0).sets
    assert set(sets["f"].labels.speakers) == set(labels.speakers[labels.genders == "f"])


def test_a_low_voice_keeps_its_age_only_in_audio_like_the_training_audio():
    check = RangeCheck.fit(np.r_[np.full(56, 2.5), -2, -2], youngest=6, oldest=15)
    found = check.withheld(np.array([-2, -2, -4, 1, 9, np.nan]), np.array([0, 2, 0, 2, 2, 2]))
    assert found.tolist() == ["", "adult", "adult", "", "", ""]


def test_the_limits_make_room_for_a_corpus_of_high_voices():
    scores = np.random.default_rng(0).normal(2.5, 0.3, 1000)
    check = RangeCheck.fit(scores[:100], youngest=18, oldest=30)
    assert set(check.withheld(scores, np.full(1000, 2))) == {""}


def test_only_a_model_without_children_or_without_adults_checks_the_range(models):
    scores = np.linspace(-5, 1, 100)
    assert RangeCheck.fit(scores, 6, 43) is None
    assert RangeCheck.fit(scores * np.nan, 18, 80) is None
    model = replace(models[0], range_check=RangeCheck.fit(scores, 18, 80))
    new = replace(generated(3, 10, seed=1)[0], child_score=np.array([-9.0, 1, 4]))
    assert estimate(model, new).withheld.tolist() == ["", "", "child"]
    assert model.estimate(new, np.full(3, ""), check_range=False).withheld.tolist() == [""] * 3


def test_sharpening_scales_the_log_odds_and_keeps_the_median():
    edges = np.linspace(-12, 12, 2401)
    logistic = AgeDistribution(edges, np.diff(stats.logistic.cdf(edges))[None])
    expected = stats.logistic(scale=0.5).ppf([0.5, 0.05, 0.95])
    assert logistic.sharpened(np.array([2.0])).summary()[0] == pytest.approx(expected, abs=0.01)


def test_the_amount_of_speech_never_moves_the_age():
    examples, labels = generated(100, 4, signal=0.5)
    model = model_of(replace(examples, speech_seconds=labels.ages / 4), labels, classifier=False)
    same = Embeddings([np.zeros((2, 4), np.float32)], np.array([5.0, 20.0]), np.zeros(2))
    short, long = estimate(model, same).ages[:, 0]
    assert short == pytest.approx(long, abs=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("noise", [0, 1, 1000])
@pytest.mark.parametrize(
    ("ages", "widths"),
    [
        ([6, 6, 6, 7], 0),
        ([0, 0.1, 0.5, 2], 0),
        ([3, 30, 60, 110], 0),
        ([25, 25, 35, 35], 10),
        (np.linspace(5, 90, 500), 0),
    ],
)
def test_odd_training_sets_give_a_proper_distribution(ages, widths, noise):
    ages = np.array(ages, float)
    ranges = np.c_[ages - widths / 2, ages + widths / 2] if widths else None
    scores = ages + np.random.default_rng(0).normal(0, noise, len(ages))
    labels = labels_of(ages, ranges)
    found = calibrated(scores, labels, [-1e6, *scores, 1e6])
    assert found.probabilities.sum(axis=1) == pytest.approx(1)
    median, low, high = found.summary().T
    youngest, oldest = labels.span
    assert np.all((youngest <= low) & (low <= median) & (median <= high) & (high <= oldest + 1e-9))
    assert coverage(found.summary()[1:-1], ages) >= 0.9
    if noise == 0 and len(ages) > 100:
        assert np.abs(median[1:-1] - ages).mean() < 0.5
