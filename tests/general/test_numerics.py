import numpy as np
import pytest
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression, Ridge

from voxage.embed.segments import Segment
from voxage.features.frontend import Features
from voxage.general import scores
from voxage.general.labels import FOLDS, WindowLabels
from voxage.general.log_linear import LogLinear
from voxage.general.scores import MEAN, Regression, fit_scorer
from voxage.general.settings import FRONT_END
from voxage.general.voices import split_in_two
from voxage.general.windows import MOST_WINDOWS, cut_windows, spread_windows, waveforms

COUNT, WIDTH = 600, 6


@pytest.fixture
def windows():
    """Unit 0 tells the age, and unit 1 only the corpus, one of which is 20 years older."""
    rng = np.random.default_rng(0)
    speakers = np.arange(COUNT) // 3
    older = speakers % 2
    ages = np.floor(rng.uniform(20, 40, COUNT // 3)[speakers] + 20 * older)
    vectors = rng.normal(size=(COUNT, 1, 2, WIDTH))
    vectors[:, 0, MEAN, 0] += (ages - 20 * older) / 5
    vectors[:, 0, MEAN, 1] += 5 * older
    blank = np.full(COUNT, "")
    labels = WindowLabels(speakers, ages, ages, blank, older, np.zeros(COUNT, bool), np.ones(COUNT))
    return labels, vectors.astype(np.float32)


def fit(monkeypatch, labels, vectors, targets, ridge=0.1, **options):
    regression = Regression(lambda _: (targets, np.ones(COUNT)), [(1, MEAN)], ridge, **options)
    monkeypatch.setattr(scores, "SCORES", {"score": [regression]})
    return fit_scorer(labels, lambda: np.array_split(vectors, 7), [1])


def test_scores_are_ridge_regressions_that_never_saw_their_speaker(windows, monkeypatch):
    labels, vectors = windows
    scorer, held_out = fit(monkeypatch, labels, vectors, labels.ages)
    assert len(set(zip(labels.speakers, labels.folds, strict=True))) == COUNT // 3
    for fold in range(FOLDS + 1):
        rows = labels.folds != fold
        inputs = vectors[:, 0, MEAN] / vectors[rows, 0, MEAN].std(axis=0)
        expected = Ridge(0.1 * rows.sum()).fit(inputs[rows], labels.ages[rows]).predict(inputs)
        found = held_out[:, 0] if fold < FOLDS else scorer.scores(vectors)[:, 0]
        checked = ~rows if fold < FOLDS else rows
        np.testing.assert_allclose(found[checked], expected[checked], atol=0.01)


def test_within_corpora_the_corpus_is_not_learnt(windows, monkeypatch):
    pooled, within = (
        fit(monkeypatch, *windows, windows[0].ages, within_corpora=flag)[0].weights[0, 0, MEAN]
        for flag in (False, True)
    )
    assert pooled[1] > 2 and abs(within[1]) < 0.2 and within[0] > 2


def test_the_hinge_reaches_the_least_squared_hinge_loss(windows, monkeypatch):
    labels, vectors = windows
    targets, inputs = np.where(labels.ages > 38, 1.0, -1.0), vectors[:, 0, MEAN]

    def loss(found):
        return np.mean(np.maximum(1 - found * targets, 0) ** 2)

    least = minimize(lambda each: loss(inputs @ each[1:] + each[0]), np.zeros(WIDTH + 1)).fun
    plain, hinged = (
        loss(fit(monkeypatch, labels, vectors, targets, 1e-4, hinge=flag)[0].scores(vectors)[:, 0])
        for flag in (False, True)
    )
    assert hinged - least < 0.2 * (plain - least)


def test_two_bins_are_logistic_regression_and_a_label_that_covers_both_says_nothing():
    rng = np.random.default_rng(0)
    inputs = np.column_stack([np.ones(500), rng.normal(size=500)])
    classes = inputs[:, 1] + rng.logistic(size=500) > 0.5
    covered = np.column_stack([~classes, classes])
    covered[400:] = True
    none = inputs[:, :0]
    model = LogLinear.fit(inputs, none, covered, np.ones(500), np.array([[0.0, 1.0]]), np.zeros(2))
    expected = LogisticRegression(C=1e6).fit(inputs[:400, 1:], classes[:400])
    np.testing.assert_allclose(
        model.probabilities(inputs, none), expected.predict_proba(inputs[:, 1:]), atol=0.005
    )


def test_two_voices_are_split_at_their_distance_and_one_is_not():
    rng = np.random.default_rng(0)
    voices, other = rng.normal(size=(12, 32)), np.arange(12) % 4 == 0
    assert split_in_two(voices)[1] < 4
    voices[other, 0] += 12
    side, distance = split_in_two(voices)
    assert distance == pytest.approx(12, abs=2) and len(set(side ^ other)) == 1


def counting_segment(speech):
    """Each sample is the number of its frame."""
    samples = np.arange((len(speech) + 1) * FRONT_END.shift_samples) // FRONT_END.shift_samples
    features = Features(np.zeros((len(speech), 1)), speech)
    return Segment.of_waveform(samples.astype(np.float32), features, FRONT_END.sample_rate)


def test_windows_leave_out_long_pauses_and_know_their_times():
    speech = np.zeros(2000, bool)
    speech[100:380] = speech[1500:1780] = True
    first, second = cut_windows([counting_segment(speech)], FRONT_END)
    assert [*first.span(FRONT_END), *second.span(FRONT_END)] == pytest.approx(
        [0.9, 3.9, 14.9, 17.9]
    )
    assert set(next(waveforms([second], FRONT_END))) == set(range(1490, 1790))


def test_windows_can_end_at_the_pauses_between_turns():
    speech, turns = np.zeros(1500, bool), [(10, 210), (280, 660), (720, 900), (990, 1400)]
    for start, end in turns:
        speech[start:end] = True
    windows = cut_windows([counting_segment(speech)], FRONT_END, at_pauses=True)
    assert [(each.frames[0] + 10, each.frames[-1] - 9) for each in windows] == turns


def test_an_hour_gives_a_minute_from_all_over():
    hour = counting_segment(np.ones(360_000, bool))
    chosen = spread_windows(cut_windows([hour], FRONT_END), FRONT_END)
    heard = list(waveforms(chosen, FRONT_END))
    assert sum(map(len, heard)) == 60 * FRONT_END.sample_rate
    assert [each[0] * MOST_WINDOWS // 360_000 for each in heard] == list(range(MOST_WINDOWS))
