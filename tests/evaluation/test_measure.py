"""Each resample's metrics equal scikit-learn's and SciPy's on the repeated rows themselves."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk
from sklearn.calibration import calibration_curve

from support.experiments import ADULTS, CHILDREN, make_predictions, make_utterances
from voxage.backend.metrics import equal_error_rate, mean_absolute_error
from voxage.data.ages import parse_age_label
from voxage.evaluation import resampled
from voxage.evaluation.bootstrap import Resamples, draw_counts, interval
from voxage.evaluation.calibration import calibration_error, reliability
from voxage.evaluation.measure import measure
from voxage.evaluation.predictions import Predictions

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def reference_eer(scores, is_target):
    false_alarms, hits, _ = sk.roc_curve(is_target, scores, drop_intermediate=False)
    # The sum rises along the curve, and is 1 where misses equal false alarms.
    return np.interp(1, false_alarms + hits, false_alarms)


def resamples_of(table, count=70):
    speakers, index = np.unique(table.speaker, return_inverse=True)
    return Resamples(draw_counts(len(speakers), 0, count), index)


@pytest.fixture(scope="module")
def table():
    ages = np.random.default_rng(0).integers(18, 75, 60)
    table = make_predictions(make_utterances("s", ages, each=2), ADULTS, by_speaker=False)
    return replace(table, predicted_age=table.predicted_age.round(), scores=table.scores.round(1))


@pytest.mark.parametrize("decimals", [0, 1, 9])
def test_eer_matches_the_roc_curve_with_and_without_ties(decimals):
    generator = np.random.default_rng(decimals)
    for size in (5, 30, 400):
        is_target = np.arange(size) % 3 == 0
        scores = generator.normal(is_target).round(decimals)
        assert equal_error_rate(scores, is_target) == pytest.approx(
            reference_eer(scores, is_target)
        )


def test_eer_at_the_extremes():
    assert equal_error_rate([1, 2, 3, 4], [0, 0, 1, 1]) == 0
    assert equal_error_rate([1, 2, 3, 4], [1, 1, 0, 0]) == 1
    assert equal_error_rate([1, 1, 1], [1, 0, 0]) == 0.5
    assert np.isnan(equal_error_rate([1, 2], [1, 1]))
    assert np.isnan(equal_error_rate([1, 2], [0, 0]))


@pytest.mark.parametrize("column", [0, 1, 69])
def test_every_metric_matches_its_reference(table, column):
    resamples = resamples_of(table)
    estimates = measure(table, resamples, ADULTS)
    repeats = resamples.counts[resamples.speaker, column].astype(int)
    drawn = table.take(np.repeat(np.arange(len(repeats)), repeats))
    age, predicted, group = drawn.age, drawn.predicted_age, drawn.group
    error = np.abs(predicted - age)

    def mean_eer(rows):
        return np.mean([reference_eer(drawn.scores[rows, k], group[rows] == k) for k in range(3)])

    expected = {
        ("all", "mae"): sk.mean_absolute_error(age, predicted),
        ("all", "mae_months"): 12 * mean_absolute_error(age, predicted),
        ("all", "bias"): predicted.mean() - age.mean(),
        ("all", "within_12_months"): np.mean(error <= 1),
        ("all", "pearson"): stats.pearsonr(age, predicted).statistic,
        ("all", "spearman"): stats.spearmanr(age, predicted).statistic,
        ("all", "accuracy"): sk.accuracy_score(group, drawn.predicted_group),
        ("all", "interval_coverage"): np.mean((drawn.age_low <= age) & (age <= drawn.age_high)),
        ("all", "interval_width"): np.mean(drawn.age_high - drawn.age_low),
        ("all", "mean_eer"): mean_eer(slice(None)),
        ("all", "gender_mean_eer"): np.mean([mean_eer(drawn.gender == each) for each in "fm"]),
        ("all", "log_loss"): sk.log_loss(group, drawn.probabilities),
        ("all", "brier"): sum(
            sk.brier_score_loss(group == k, drawn.probabilities[:, k]) for k in range(3)
        ),
        ("all", "gender_accuracy"): sk.accuracy_score(drawn.gender, drawn.predicted_gender),
        ("gender=f", "mean_eer"): mean_eer(drawn.gender == "f"),
        ("gender=m", "mae"): error[drawn.gender == "m"].mean(),
        ("group=55+", "mae"): error[age >= 55].mean(),
        ("speech=2..<4", "mae"): error[drawn.speech_seconds // 2 == 1].mean(),
    }
    mapped = np.digitize(predicted, [25.5, 54.5])
    for prefix, answers in (("", drawn.predicted_group), ("mapped_", mapped)):
        expected["all", f"{prefix}precision"] = sk.precision_score(group, answers, average="macro")
        expected["all", f"{prefix}recall"] = sk.recall_score(group, answers, average="macro")
        confusion = sk.confusion_matrix(group, answers, normalize="true")
        expected["group=55+", f"{prefix}confusion:26..54"] = confusion[2, 1]
    if column == 0:
        expected["all", "max_error_months"] = 12 * sk.max_error(age, predicted)
    assert {key: estimates[key].values[column] for key in expected} == pytest.approx(expected)


def test_binned_scores_barely_move_a_resampled_eer():
    is_target = np.arange(3000) % 4 == 0
    scores = np.random.default_rng(0).normal(is_target)
    counts = draw_counts(3000, 0, 20)
    rates = resampled.equal_error_rates(Resamples(counts, np.arange(3000)), scores, is_target)
    exact = [reference_eer(scores.repeat(n), is_target.repeat(n)) for n in counts.T.astype(int)]
    assert rates[0] == pytest.approx(exact[0])
    assert rates == pytest.approx(exact, abs=0.0005)


def test_intervals_match_scipy_and_count_speakers_not_examples():
    errors = np.random.default_rng(0).exponential(size=80)
    expected = stats.bootstrap((errors,), np.mean, method="percentile", random_state=0)
    repeated = errors.repeat(10)[None]
    resamples = Resamples(draw_counts(80, 0), np.arange(80).repeat(10))
    estimate = resampled.means(resamples, repeated, np.ones_like(repeated))[0, 0]
    assert interval(estimate) == pytest.approx(tuple(expected.confidence_interval), abs=0.03)


def test_calibration_matches_scikit_learn(table):
    confidence = table.probabilities.max(axis=1)
    correct = table.probabilities.argmax(axis=1) == table.group
    observed, stated = calibration_curve(correct, confidence, n_bins=10)
    sizes = np.histogram(confidence, np.linspace(0, 1, 11))[0]
    np.testing.assert_allclose(reliability(confidence, correct)[:2], [stated, observed])
    expected = np.abs(observed - stated) @ sizes[sizes > 0] / sizes.sum()
    assert calibration_error(table.probabilities, table.group) == pytest.approx(expected)


def test_thin_and_absent_groups_give_blanks():
    ages = [6, 6, *[9] * 12, *[12] * 12]
    table = make_predictions(make_utterances("s", ages, genders=""), CHILDREN)
    table = replace(table, predicted_group=np.where(table.group == 0, 1, table.group))
    estimates = measure(table, resamples_of(table), CHILDREN)
    assert not any(subset.startswith(("gender", "group=7")) for subset, _ in estimates)
    assert not {"eer:7", "gender_mean_eer", "gender_accuracy"} & {key[1] for key in estimates}
    assert interval(estimates["group=<7", "mae"].values) == (None, None)
    assert interval(estimates["all", "eer:<7"].values) == (None, None)
    assert None not in interval(estimates["group=11+", "mae"].values)
    assert estimates["all", "recall"].values[0] == pytest.approx(2 / 3)
    assert estimates["all", "precision"].values[0] == pytest.approx(2 / 3)


def test_a_constant_answer_has_no_correlation(table):
    table = replace(table.labels(), predicted_age=np.full(len(table.id), 30.1))
    metrics = {metric for _, metric in measure(table, resamples_of(table), ADULTS)}
    assert "mae" in metrics
    assert not metrics & {"pearson", "spearman", "recall", "mean_eer", "interval_coverage"}


def measured(table, groups=ADULTS):
    estimates = measure(table, resamples_of(table), groups)
    return {key: (each.values[0], each.examples) for key, each in estimates.items()}


def test_each_metric_treats_a_range_as_the_docs_say(tmp_path):
    typed = ["twenties", "thirties", "thirties", "60+", "40"]
    utterances = [
        replace(each, **parse_age_label(label)._asdict())
        for each, label in zip(make_utterances("s", [1] * 5), typed, strict=True)
    ]
    ages = np.array([22.0, 44, 27, 90, 41])
    table = Predictions.of_examples([each.id for each in utterances], utterances, ADULTS)
    table = replace(table, predicted_age=ages, age_low=ages - 5, age_high=ages + 5)
    table.write(tmp_path / "a.tsv")
    found = measured(Predictions.read(tmp_path / "a.tsv", ADULTS.names))

    middles = [25, 35, 35, 40]
    expected = {
        "range_labels": (4, 5),
        "mae": ((0 + 4 + 3 + 0 + 1) / 5, 5),
        "bias": ((4 - 3 + 1) / 5, 5),
        "max_error": (4, 5),
        "mae_midpoint": ((3 + 9 + 8 + 1) / 4, 4),
        "interval_coverage": ((0.7 + 0.1 + 0.2 + 1) / 4, 4),
        "pearson": (stats.pearsonr(middles, [22, 44, 27, 41]).statistic, 4),
        "mapped_recall": (1, 4),  # the twenties lie in two groups
    }
    for metric, value in expected.items():
        assert found["all", metric] == pytest.approx(value), metric


def test_a_withheld_age_is_counted_and_leaves_the_papers_heads_alone(table):
    kept = np.arange(len(table.id)) % 4 > 0
    table = replace(table, regressor_age=table.predicted_age + 3)
    withheld = replace(table.answering(kept), withheld=np.where(kept, "", "child"))
    found, everyone, answered = measured(withheld), measured(table), measured(table.take(kept))
    assert found["all", "withheld"] == (30, 120)
    assert found["all", "answered"] == (0.75, 120)
    for metric in ("mae", "interval_coverage", "pearson", "mapped_recall", "log_loss"):
        assert found["all", metric] == pytest.approx(answered["all", metric])
    for metric in ("regressor_mae", "regressor_mapped_recall", "recall", "mean_eer"):
        assert found["all", metric] == everyone["all", metric]
    assert found["all", "regressor_mae"][0] == pytest.approx(
        sk.mean_absolute_error(table.age, table.regressor_age)
    )


def test_results_break_down_by_corpus(table):
    first = np.arange(len(table.id)) < 40
    found = measured(replace(table, corpus=np.where(first, "a", "b")))
    for name, rows in (("a", first), ("b", ~first)):
        alone = measured(table.take(rows))
        for metric in ("mae", "interval_coverage", "mean_eer"):
            assert found[f"corpus={name}", metric] == pytest.approx(alone["all", metric])
