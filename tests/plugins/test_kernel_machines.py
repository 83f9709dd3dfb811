import numpy as np
import pytest
from libsvm import svmutil
from scipy.spatial.distance import cdist
from sklearn import svm as reference

from voxage.backend.kernels import Kernel
from voxage.base.errors import VoxageError
from voxage.conformance.samples import sample_vectors
from voxage_plugins.classifiers.svm import SVM
from voxage_plugins.classifiers.svr import SVR

GAMMA, DEGREE = 0.7, 3
# Each kernel in LIBSVM's options and in scikit-learn's parameters.
KERNELS = {
    "linear": ("-t 0", {"kernel": "linear"}),
    "polynomial": (
        f"-t 1 -g {GAMMA} -r 1 -d {DEGREE}",
        {"kernel": "poly", "gamma": GAMMA, "coef0": 1, "degree": DEGREE},
    ),
    "rbf": (f"-t 2 -g {GAMMA}", {"kernel": "rbf", "gamma": GAMMA}),
    "kl": (f"-t 2 -g {GAMMA / 2}", {"kernel": "rbf", "gamma": GAMMA / 2}),
}
VECTORS, AGES = sample_vectors(90, 20)
TRAIN, TEST, AGES = VECTORS[:60], VECTORS[60:], AGES[:60]
SIGNS = np.where(AGES > 60, 1.0, -1.0)
TARGETS = (AGES - AGES.mean()) / AGES.std()


def libsvm_scores(targets, options):
    model = svmutil.svm_train(targets, TRAIN.tolist(), f"-q {options}")
    return np.ravel(svmutil.svm_predict([], TEST.tolist(), model, "-q")[2])


def test_kernels_follow_their_formulas():
    products, distances = TEST @ TRAIN.T, cdist(TEST, TRAIN, "sqeuclidean")
    expected = {
        "linear": products,
        "polynomial": (GAMMA * products + 1) ** DEGREE,
        "rbf": np.exp(-GAMMA * distances),
        "kl": np.exp(-GAMMA * distances / 2),
    }
    norms = [(vectors.astype(float) ** 2).sum(axis=1) for vectors in (TEST, TRAIN)]
    products.setflags(write=False)  # they are shared between kernels
    for name, values in expected.items():
        found = Kernel(name, GAMMA, DEGREE).matrix(products, *norms)
        assert found.dtype == np.float32
        np.testing.assert_allclose(found, values, rtol=1e-5)


@pytest.mark.parametrize("kernel", KERNELS)
def test_svm_matches_libsvm_and_scikit_learn(kernel):
    options, parameters = KERNELS[kernel]
    scores = SVM(kernel, 2, GAMMA, DEGREE).fit(TRAIN, SIGNS).decision_function(TEST)
    weights = " ".join(f"-w{sign} {0.5 / np.mean(sign == SIGNS)}" for sign in (-1, 1))
    np.testing.assert_allclose(scores, libsvm_scores(SIGNS, f"{options} -c 2 {weights}"), atol=5e-3)
    peer = reference.SVC(C=2, class_weight="balanced", **parameters).fit(TRAIN, SIGNS)
    np.testing.assert_allclose(scores, peer.decision_function(TEST), atol=5e-3)


@pytest.mark.parametrize("kernel", KERNELS)
def test_svr_matches_libsvm_and_scikit_learn(kernel):
    options, parameters = KERNELS[kernel]
    found = SVR(kernel, 2, GAMMA, DEGREE, 0.2).fit(TRAIN, TARGETS).predict(TEST)
    np.testing.assert_allclose(
        found, libsvm_scores(TARGETS, f"-s 3 {options} -c 2 -p 0.2"), atol=5e-3
    )
    peer = reference.SVR(C=2, epsilon=0.2, **parameters).fit(TRAIN, TARGETS)
    np.testing.assert_allclose(found, peer.predict(TEST), atol=5e-3)


@pytest.mark.parametrize("first", [-1, 1])
def test_scores_are_positive_for_plus_one_in_any_row_order(first, capfd):
    signs = first * np.array([1, 1, -1, -1, -1])
    kernel_matrix = np.eye(5, dtype=np.float32)  # zeros that a sparse conversion would lose
    coefficients, intercept = SVM(C=10).solve(kernel_matrix, signs)
    np.testing.assert_allclose(kernel_matrix @ coefficients + intercept, signs, atol=2e-3)
    assert capfd.readouterr() == ("", "")


def test_a_class_of_two_is_learnt_when_balanced():
    labels = np.where(np.sort(AGES)[-2] <= AGES, "oldest", "other")
    thin = TRAIN[labels == "oldest"]
    assert list(SVM(C=0.3).fit(TRAIN, labels).predict(thin)) == ["oldest"] * 2
    assert list(SVM(C=0.3, class_weight=None).fit(TRAIN, labels).predict(thin)) == ["other"] * 2


def test_an_svr_may_have_no_support_vectors():
    np.testing.assert_allclose(SVR("rbf").fit(TRAIN, np.full(60, 7.0)).predict(TEST), 7)


@pytest.mark.parametrize(
    ("machine", "kernel_matrix", "targets", "cause"),
    [
        (SVM(), np.full((2, 2), np.nan), [1, -1], "NaN"),
        (SVR(), np.eye(2), [np.nan, 1], "NaN"),
        (SVR(), np.eye(3), [0, 1], "shape"),
        (SVM(), np.eye(2), [1, 1], "some of each"),
        (SVM(), np.eye(3), [1, -1, 0], "some of each"),
    ],
)
def test_input_that_libsvm_would_accept_silently_is_refused(machine, kernel_matrix, targets, cause):
    with pytest.raises(ValueError, match=cause):
        machine.solve(kernel_matrix, np.array(targets))


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        (SVM(kernel="poly"), "kernel named 'poly'.*polynomial"),
        (SVM(C=0), "C must be"),
        (SVM(C="1 -s 2"), "C must be"),
        (SVM(class_weight="even"), "class_weight must be"),
        (SVR(epsilon=-1), "epsilon must be"),
        (SVR(gamma=np.inf), "gamma must be"),
        (SVR(degree=2.5), "degree must be a whole"),
    ],
)
def test_bad_parameters_are_named(machine, cause):
    with pytest.raises(VoxageError, match=cause):
        machine.fit(TRAIN, SIGNS)
