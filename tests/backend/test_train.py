import numpy as np
import pytest
from sklearn.svm import SVC, SVR

from support.vectors import generated
from voxage.backend.branches import Branch
from voxage.backend.durations import BandTrainer
from voxage.backend.labels import Labels
from voxage.backend.objectives import GroupObjective, candidates
from voxage.backend.reduction import Reduced, Reduction
from voxage.backend.settings import ClassifierSettings, RegressorSettings
from voxage.backend.system import System
from voxage.backend.train import Tuning
from voxage.backend.training_set import TrainingSet
from voxage.base.errors import VoxageError
from voxage.config import Config
from voxage.embed.embeddings import Embeddings

SUPERVISED = ["spca", "wppca", "kernel_wppca"]


def train(examples, labels, reduction=None, **settings):
    config = Config(**{"group_edges": [26, 55]} | settings)
    trainer = BandTrainer(examples, labels, config.gender_dependent, config.folds, config.seed)
    return trainer.train(config, reduction or Reduction())


def estimate(band, examples, genders=None):
    genders = np.full(len(examples), "") if genders is None else genders
    return System([band]).estimate(examples, genders)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_a_back_end_matches_scikit_learn_on_the_raw_vectors(kernel):
    (examples, labels), (new, _) = generated(90, 200), generated(30, 200, seed=1)
    fixed = {"kernel": kernel, "C": 2.0, "gamma": 0.5}
    band = train(examples, labels, regressor=fixed | {"epsilon": 0.1}, classifier=fixed)[None]
    found = estimate(band, new)

    vectors, ages = examples.branches[0], labels.ages
    mean, length = vectors.mean(axis=0), np.sqrt(vectors.var(axis=0).sum())
    scaled, new_scaled = (vectors - mean) / length, (new.branches[0] - mean) / length
    regressor = SVR(**fixed, epsilon=0.1).fit(scaled, (ages - ages.mean()) / ages.std())
    expected = regressor.predict(new_scaled) * ages.std() + ages.mean()
    assert found.regressor_ages == pytest.approx(expected.clip(ages.min(), ages.max()), abs=0.05)
    for group, members in enumerate([ages < 26, (ages >= 26) & (ages < 55), ages >= 55]):
        classifier = SVC(**fixed, class_weight="balanced").fit(scaled, members)
        expected = classifier.decision_function(new_scaled)
        assert found.scores[:, group] == pytest.approx(expected, abs=0.005)


def test_one_against_one_averages_each_groups_pairwise_scores():
    (examples, labels), (new, _) = generated(90, 30), generated(30, 30, seed=1)
    band = train(examples, labels, classifier={"strategy": "one_against_one", "C": 1.0})[None]
    vectors, groups = examples.branches[0], np.digitize(labels.ages, [26, 55])
    length = np.sqrt(vectors.var(axis=0).sum())

    def margin(group, other):
        rows = np.isin(groups, [group, other])
        machine = SVC(kernel="linear", class_weight="balanced")
        machine.fit(vectors[rows] / length, groups[rows] == group)
        return machine.decision_function(new.branches[0] / length)

    expected = (margin(1, 0) + margin(1, 2)) / 2
    assert estimate(band, new).scores[:, 1] == pytest.approx(expected, abs=0.01)


def test_coordinates_keep_inner_products_despite_duplicates_and_a_large_mean():
    vectors = np.random.default_rng(0).standard_normal((20, 300)).astype(np.float32) + 5
    vectors[7] = vectors[3]
    coordinates = Branch(vectors).coordinates.take(np.arange(20))
    assert coordinates.shape == (20, 20)
    assert coordinates @ coordinates.T == pytest.approx(vectors @ vectors.T, rel=1e-5)


@pytest.mark.parametrize("name", ["pca", "wppca", "anchors", "kernel_wppca"])
def test_sharing_coordinates_and_decompositions_changes_nothing(name):
    examples, labels = generated(60, 150)
    vectors, rows = examples.branches[0], np.arange(60) < 45
    sweep = Reduction(name, dimensions=[4, 9]).sweep([Branch(vectors)], labels, rows, (25.5,))
    for dimension, (shared,) in sweep:
        alone = Reduction(name, dimensions=[dimension]).sweep(
            [Branch(vectors[rows])], labels[rows], np.ones(45, bool), (25.5,)
        )
        ((_, (direct,)),) = alone
        expected = Branch(direct.reducer.estimator.transform(vectors)).gram
        assert shared.branch.gram == pytest.approx(expected, abs=2e-3 * float(expected.max()))


@pytest.mark.parametrize("name", ["pca", "wppca", "anchors"])
def test_an_affine_reducer_is_stored_as_axes_that_do_the_same(name):
    (examples, labels), (new, _) = generated(60, 150), generated(9, 150, seed=1)
    reduction, vectors = Reduction(name, dimensions=[4, 9]), examples.branches[0]
    (subsystem,) = (
        train(examples, labels, reduction, classifier=False)[4].backends["any"].subsystems
    )
    _, (direct,) = next(reduction.sweep([Branch(vectors)], labels, np.ones(60, bool), None))
    expected = direct.reducer.estimator.transform(new.branches[0])[:, :4] - direct.branch.mean
    assert isinstance(subsystem.maps[0].reducer, np.ndarray)
    assert subsystem.join(new.branches) == pytest.approx(
        expected * subsystem.maps[0].scale, abs=1e-4
    )


class FittedOutsideTheFolds(Reduction):
    def sweep(self, branches, labels, rows, boundaries):
        for dimension, (each,) in super().sweep(branches, labels, np.ones_like(rows), boundaries):
            yield dimension, [Reduced(each.branch)]


def mean_eer_on_shuffled_ages(reduction):
    examples, labels = generated(120, 400)
    settings = ClassifierSettings(kernel="rbf", C=1.0, gamma=0.5)
    rates = []
    for seed in range(10):
        ages = np.random.default_rng(seed).permutation(labels.ages)
        data = TrainingSet(
            examples.branches, Labels(ages, labels.speakers, labels.genders), 5, seed
        )
        objective = GroupObjective(
            np.digitize(ages, [26, 55]), labels.speakers, [25.5, 54.5], settings, seed
        )
        (scores,) = Tuning(data, reduction, {"group": objective}).held_out[20]["group"]
        rates.append(objective.error(scores))
    return np.mean(rates)


@pytest.mark.parametrize("name", SUPERVISED)
def test_no_supervised_reducer_leaks_into_cross_validation(name):
    assert 0.45 <= mean_eer_on_shuffled_ages(Reduction(name, dimensions=[20])) <= 0.55


@pytest.mark.parametrize("name", SUPERVISED)
def test_the_leak_test_catches_a_reducer_that_is_fitted_outside_the_folds(name):
    assert mean_eer_on_shuffled_ages(FittedOutsideTheFolds(name, dimensions=[20])) < 0.45


def test_a_speakers_other_examples_do_not_help_cross_validation():
    examples, labels = generated(40, 300, signal=0)
    twice = np.tile(np.arange(40), 2)
    backend = train(examples[twice], labels[twice])[None].backends["any"]
    assert backend.errors["age"] > 0.85 * np.abs(labels.ages - np.median(labels.ages)).mean()


@pytest.mark.parametrize("strategy", ["one_against_all", "one_against_one"])
@pytest.mark.parametrize("seniors", [1, 2])
def test_a_thin_group_works(strategy, seniors):
    examples, labels = generated(80, 20)
    rows = (labels.ages < 55) | (np.cumsum(labels.ages >= 55) <= seniors)
    band = train(examples[rows], labels[rows], classifier={"strategy": strategy})[None]
    assert estimate(band, examples).classifier_probabilities.sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("sizes", [(3, 3, 1, 3, 4), (13, 12, 2, 12, 19)])
@pytest.mark.parametrize("seed", range(4))
def test_thin_groups_give_no_confidence_on_pure_noise(sizes, seed):
    examples, labels = generated(sum(sizes), 2000, seed, signal=0)
    labels = Labels(np.repeat([6.0, 7, 8, 9, 12], sizes), labels.speakers, labels.genders)
    classifier = {"strategy": "one_against_one", "priors": "equal"}
    band = train(examples, labels, group_edges=[7, 8, 9, 11], classifier=classifier)[None]
    found = estimate(band, generated(100, 2000, seed + 9, signal=0)[0])
    largest_share = max(sizes) / sum(sizes)
    assert found.classifier_probabilities.max(axis=1).mean() < largest_share + 0.1
    assert (
        found.classifier_probabilities.argmax(axis=1).tolist()
        == found.scores.argmax(axis=1).tolist()
    )


def test_gender_is_used_when_given_and_inferred_when_not():
    (examples, labels), (new, truth) = generated(120, 20), generated(40, 20, seed=1)
    band = train(examples, labels, gender_dependent=True)[None]
    inferred, given = estimate(band, new), estimate(band, new, truth.genders)
    assert inferred.genders.tolist() == truth.genders.tolist()
    assert inferred.ages == pytest.approx(given.ages)
    assert estimate(band, new, np.full(40, "f")).genders.tolist() == ["f"] * 40


def test_short_speech_goes_to_the_short_band_and_gets_a_wider_interval():
    short = train(*generated(150, 20, signal=0.3, speech_seconds=2))[None]
    whole = train(*generated(150, 20, signal=2, speech_seconds=40))[None]
    vector = np.zeros((3, 20), np.float32)
    examples = Embeddings([vector], np.array([3.0, 25.0, 25.0]), np.array([0.0, 0.0, -30.0]))
    found = System([short, whole]).estimate(examples, np.full(3, ""))
    widths = found.ages[:, 2] - found.ages[:, 1]
    assert widths[0] > 2 * widths[1]
    assert found.unusual.tolist() == [False, False, True]


def test_fusion_keeps_equal_weights_without_clear_evidence():
    examples, labels = generated(40, 50)
    vectors = examples.branches[0]
    assert TrainingSet([vectors, 9 * vectors], labels, 5, 0).weights.tolist() == [0.5, 0.5]


def test_fusion_gives_the_weight_to_the_branch_that_knows_age():
    (useful, labels), (noise, _) = generated(200, 200, signal=3), generated(200, 200, 1, 0)
    weights = TrainingSet([noise.branches[0], useful.branches[0]], labels, 5, 0).weights
    assert weights.sum() == pytest.approx(1)
    assert weights[1] > 2 * weights[0]


def test_a_branch_shorter_than_the_dimension_passes_the_reducer_unchanged():
    (long, labels), (short, _) = generated(60, 100), generated(60, 5)
    band = train(Embeddings.side_by_side([long, short]), labels, Reduction("pca", dimensions=[8]))[
        8
    ]
    (subsystem,) = band.backends["any"].subsystems
    assert [len(each.mean) for each in subsystem.maps] == [8, 5]


def test_the_grid_leaves_out_what_is_fixed_or_has_no_effect():
    def choices(**settings):
        return [each.choice for each in candidates(RegressorSettings(**settings), 0)]

    assert choices(epsilon=0.1, grid={"C": [1, 2]}) == [{"C": 1}, {"C": 2}]
    assert all(set(each) == {"gamma"} for each in choices(kernel="rbf", C=1, epsilon=0.1))


def test_a_refused_parameter_names_its_plugin():
    with pytest.raises(VoxageError, match="C"):
        train(*generated(30, 5), regressor={"C": -1})
