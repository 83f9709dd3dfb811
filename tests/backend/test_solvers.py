import numpy as np
import pytest
from sklearn.svm import SVC, SVR

from support.vectors import generated
from voxage.backend import descent, fusion, large_scale, reduction, solve, training_set
from voxage.backend.kernel_machine import has_dual
from voxage.backend.kernels import Kernel
from voxage.backend.objectives import AgeObjective, GroupObjective
from voxage.backend.reduction import Reduction
from voxage.backend.settings import ClassifierSettings, RegressorSettings
from voxage.backend.shelf import Shelf
from voxage.backend.train import Tuning, tune
from voxage.backend.training_set import TrainingSet
from voxage.base import blocks
from voxage.plugins.registry import build_plugin, load_plugin


def tuning_of(count, kernel="rbf", grid=None, strategy="one_against_all"):
    """Age has a part that only a non-linear kernel can find."""
    examples, labels = generated(count, 12)
    examples.branches[0][:, 2] *= (labels.ages - 10) / 25
    head = {"kernel": kernel, "grid": grid or {"C": [1.0], "gamma": [0.5]}}
    classifier = ClassifierSettings(**head, strategy=strategy)
    groups = np.digitize(labels.ages, [26, 55])
    objectives = {
        "age": AgeObjective(labels, RegressorSettings(**head, epsilon=0.1), 0),
        "group": GroupObjective(groups, labels.speakers, [25.5, 54.5], classifier, 0),
    }
    return TrainingSet(examples.branches, labels, 3, 0), objectives


def raw_scores(tuned, vectors):
    found = {}
    for subsystem in tuned.subsystems:
        for scorer in subsystem.scorers:
            scores = scorer.scores(subsystem.join([vectors]))
            found |= dict(zip(scorer.columns, scores.T, strict=True))
    return np.column_stack([found[column] for column in sorted(found)])


@pytest.fixture
def large(monkeypatch):
    """Call it to make 400 examples many, and to put their features in blocks on disk."""

    def shrink():
        monkeypatch.setattr(training_set, "MOST_EXACT", 400)
        monkeypatch.setattr(reduction, "MOST_EXACT", 400)
        monkeypatch.setattr(large_scale, "LANDMARKS", 200)
        monkeypatch.setattr(blocks, "MOST_BYTES_IN_MEMORY", 10_000)
        monkeypatch.setattr(blocks, "BLOCK_VALUES", 1)
        monkeypatch.setattr("voxage.backend.branches.Branch.gram", None)

    return shrink


@pytest.mark.parametrize("cost", [0.3, 30])
@pytest.mark.parametrize("kernel", [Kernel("linear"), Kernel("rbf", 0.05), Kernel("polynomial")])
@pytest.mark.parametrize("name", ["svm", "svr"])
def test_descent_finds_scikit_learns_solution(name, kernel, cost):
    examples, labels = generated(300, 20)
    vectors = (examples.branches[0] - examples.branches[0].mean(axis=0)) / 6
    vectors[1] = vectors[2]
    matrix, training = kernel.between(vectors, vectors), np.arange(300) % 5 > 0
    if name == "svm":
        targets = np.where(labels.ages[training] < 30, 1.0, -1.0)
        peer = SVC(kernel="precomputed", C=cost, class_weight="balanced")
    else:
        targets, peer = (labels.ages[training] - 49) / 18, SVR(kernel="precomputed", C=cost)
    peer.fit(matrix[training][:, training], targets)
    expected = getattr(peer, "decision_function", peer.predict)(matrix[:, training])

    dual = build_plugin("classifier", name, {"C": cost}, seed=0).dual(targets)
    found = descent.Descent(matrix, training).scores(np.flatnonzero(training), targets, dual)
    assert (found - expected).std() < 0.02 * expected.std()
    assert found.mean() == pytest.approx(expected.mean(), abs=0.02)


def test_descent_gives_up_where_the_intercept_is_not_determined():
    vectors, rows = generated(40, 5)[0].branches[0] / 6, np.arange(40)
    targets = np.where(rows < 10, 1.0, -1.0)
    dual = build_plugin("classifier", "svm", {"C": 0.001}, seed=0).dual(targets)
    assert descent.Descent(vectors @ vectors.T, rows >= 0).scores(rows, targets, dual) is None


def test_the_quick_search_agrees_with_libsvm_on_the_whole_grid(monkeypatch):
    grid = {"C": [0.3, 10], "gamma": [0.25, 1]}
    data, objectives = tuning_of(780, grid=grid)
    quick = tune(data, Reduction(), objectives)[None]
    monkeypatch.setattr(solve, "LEAST_FOR_DESCENT", 1000)
    full = tune(data, Reduction(), objectives)[None]
    assert not np.array_equal(quick.held_out["age"], full.held_out["age"])
    assert quick.errors == pytest.approx(full.errors, rel=0.01)
    assert quick.chosen == full.chosen
    vectors = generated(9, 12, seed=1)[0].branches[0]
    assert np.array_equal(raw_scores(quick, vectors), raw_scores(full, vectors))


def test_libsvm_takes_over_where_descent_does_not_converge(monkeypatch):
    data, objectives = tuning_of(60)
    expected = tune(data, Reduction(), objectives)[None]
    monkeypatch.setattr(solve, "LEAST_FOR_DESCENT", 0)
    monkeypatch.setattr(descent, "_descend", lambda *_: np.nan)
    assert tune(data, Reduction(), objectives)[None].errors == expected.errors


def test_a_subclass_with_a_solver_of_its_own_does_not_inherit_the_dual():
    svr = load_plugin("classifier", "svr")
    assert has_dual(type("Renamed", (svr,), {}))
    assert not has_dual(type("Other", (svr,), {"solve": lambda *_: None}))


@pytest.mark.parametrize(
    ("kernel", "strategy", "solver"),
    [("linear", "one_against_one", "primal"), ("rbf", "one_against_all", "nystrom")],
)
def test_the_large_scale_solver_is_close_to_the_exact_one(kernel, strategy, solver, large):
    data, objectives = tuning_of(1200, kernel, strategy=strategy)
    exact = tune(data, Reduction(), objectives)[None]
    large()
    found = tune(data, Reduction(), objectives)[None]
    assert (exact.solver, found.solver) == ("exact", solver)
    assert found.errors["age"] == pytest.approx(exact.errors["age"], rel=0.02)
    assert found.errors["group"] == pytest.approx(exact.errors["group"], abs=0.005)
    vectors = generated(200, 12, seed=1)[0].branches[0]
    assert np.abs(raw_scores(found, vectors) - raw_scores(exact, vectors)).mean() < 0.05


def test_vectors_longer_than_the_landmarks_span_lose_nothing(large):
    examples, labels = generated(900, 600, signal=1)
    data = TrainingSet(examples.branches, labels, 2, 0)
    settings = RegressorSettings(kernel="rbf", gamma=0.25, epsilon=0.05)
    objectives = {"age": AgeObjective(labels, settings, 0)}
    new, truth = generated(500, 600, seed=1)
    exact = tune(data, Reduction(), objectives)[None]
    large()
    found = tune(data, Reduction(), objectives)[None]
    targets = objectives["age"].scale.targets(truth.ages)
    errors = [
        np.abs(raw_scores(each, new.branches[0]).T - targets).mean() for each in (exact, found)
    ]
    assert errors[1] < 1.02 * errors[0]


@pytest.mark.parametrize("name", ["pca", "spca", "wppca", "anchors", "kernel_wppca", "nap"])
def test_reducers_and_fusion_need_no_gram_matrix_of_all_the_examples(name, large, monkeypatch):
    large()
    monkeypatch.setattr(solve, "MOST_IN_A_FOLD", 420)
    monkeypatch.setattr(fusion, "MOST_EXAMPLES", 100)
    useful, labels = generated(900, 10, signal=2, per_speaker=3)
    noise = generated(900, 10, seed=1, signal=0)[0]
    data = TrainingSet([*useful.branches, *noise.branches], labels, 2, 0)
    objective = AgeObjective(labels, RegressorSettings(C=3, epsilon=0.1), 0)
    found = tune(data, Reduction(name, dimensions=[5]), {"age": objective})[5]
    assert found.errors["age"] < 6  # The median's is 16.


def test_pieces_done_by_other_jobs_give_the_same_system(tmp_path, monkeypatch):
    reducer = Reduction("wppca", dimensions=[3, 6])
    data, objectives = tuning_of(60, grid={"C": [0.3, 3], "gamma": [1]})
    alone = tune(data, reducer, objectives)

    def job():
        return Tuning(data, reducer, objectives, Shelf(tmp_path))

    for subsystem, fold in reversed(list(np.ndindex(4, 3))):
        job().score_fold(subsystem, fold)
    for subsystem in range(4):
        job().train(subsystem)
    monkeypatch.setattr(Reduction, "sweep", None)
    vectors = generated(9, 12, seed=1)[0].branches[0]
    for size, shared in job().results().items():
        assert (shared.errors, shared.chosen) == (alone[size].errors, alone[size].chosen)
        assert np.array_equal(raw_scores(shared, vectors), raw_scores(alone[size], vectors))
