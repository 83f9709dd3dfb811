import re
import tracemalloc
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy import linalg
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from sklearn import decomposition
from sklearn.cluster import KMeans
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

from support.vectors import generated
from voxage.backend.branches import Branch
from voxage.backend.reduction import Reduction
from voxage.conformance.samples import sample_vectors
from voxage.gmm.estimate import map_adapt
from voxage.gmm.model import Gmm
from voxage.gmm.statistics import accumulate
from voxage.plugins.registry import build_plugin
from voxage_plugins.reducers.anchors import Anchors, central_members, spread_seeds
from voxage_plugins.reducers.kernel_wppca import KernelWPPCA
from voxage_plugins.reducers.nap import NAP
from voxage_plugins.reducers.pca import PCA
from voxage_plugins.reducers.spca import SPCA
from voxage_plugins.reducers.wppca import WPPCA

NAMES = ["pca", "spca", "wppca", "anchors", "kernel_wppca", "nap"]
BOUNDARIES = [None, (25.5,), (25.5, 54.5)]


@pytest.fixture(params=[(30, 70), (50, 16)], ids=["wide", "tall"])
def data(request):
    vectors, ages = sample_vectors(*request.param)
    return vectors + 1, ages.round()


def reducer(name, n_components):
    return build_plugin("reducer", name, {"n_components": n_components}, seed=0)


def pair_weights(ages, boundaries, beta=100):
    """Equations 5 and 6, one pair at a time."""

    def logistic(age, centre):
        return (age - centre) / np.sqrt(beta + (age - centre) ** 2)

    def weight(a, b):
        if boundaries is None:
            return abs(a - b)
        return sum(abs(logistic(a, centre) - logistic(b, centre)) for centre in boundaries)

    return np.array([[weight(a, b) for a in ages] for b in ages])


def scatter(vectors, weights):
    """Equation 4."""
    return vectors.T @ (np.diag(weights.sum(axis=1)) - weights) @ vectors


def top_eigenvectors(matrix, count):
    return np.linalg.eigh(matrix)[1][:, ::-1][:, :count]


def assert_same_columns(found, expected):
    signs = np.sign((found * expected).sum(axis=0))
    np.testing.assert_allclose(found * signs, expected, atol=1e-3 * np.abs(expected).max())


def test_pca_matches_scikit_learn(data):
    vectors, _ = data
    expected = decomposition.PCA(6, svd_solver="full").fit(vectors[5:].astype(float))
    assert_same_columns(PCA(6).fit(vectors[5:]).transform(vectors), expected.transform(vectors))


def test_spca_is_pca_on_the_best_correlated_coordinates(data):
    vectors, ages = data
    correlations = [abs(np.corrcoef(column, ages)[0, 1]) for column in vectors.T]
    kept = vectors[:, np.argsort(correlations)[len(correlations) // 2 :]].astype(float)
    expected = decomposition.PCA(6, svd_solver="full").fit_transform(kept)
    assert_same_columns(SPCA(6, keep=0.5).fit(vectors, ages).transform(vectors), expected)


def test_spca_past_its_screen_spans_the_best_coordinates(data):
    vectors, ages = data
    best = np.argsort([-abs(np.corrcoef(column, ages)[0, 1]) for column in vectors.T])[:12]
    axes = SPCA(12, keep=0.1).fit(vectors, ages).components_
    np.testing.assert_allclose(axes[:, best] @ axes[:, best].T, np.eye(12), atol=1e-4)


@pytest.mark.parametrize("boundaries", BOUNDARIES)
def test_wppca_gives_the_eigenvectors_of_equation_4(data, boundaries):
    vectors, ages = data
    expected = top_eigenvectors(scatter(vectors, pair_weights(ages, boundaries, 40)), 6)
    assert_same_columns(WPPCA(6, 40, boundaries).fit(vectors, ages).components_.T, expected)


def test_wppca_maximises_equation_3(data):
    vectors, ages = data
    weights = pair_weights(ages, (54.5,))

    def criterion(axes):
        return (weights * cdist(vectors @ axes, vectors @ axes, "sqeuclidean")).sum()

    axes = WPPCA(4, boundaries=(54.5,)).fit(vectors, ages).components_.T
    best = criterion(axes)
    assert best == pytest.approx(2 * np.trace(axes.T @ scatter(vectors, weights) @ axes), rel=1e-5)
    random = np.random.default_rng(0)
    for distance, _ in product([0.01, 0.1, 10], range(20)):
        assert criterion(linalg.orth(axes + distance * random.normal(size=axes.shape))) < best


@pytest.mark.parametrize("boundaries", [None, (45.5,)])
def test_wppca_keeps_a_weak_age_direction_that_pca_loses(boundaries):
    random = np.random.default_rng(0)
    ages = random.uniform(18, 80, 1000)
    vectors = random.normal(size=(1000, 40)) * np.where(np.arange(40) <= 5, 1, 0.1)
    vectors[:, 0] = np.sqrt(0.7) * (ages - ages.mean()) / ages.std()

    def share_kept(reducer):
        return (reducer.fit(vectors, ages).components_[:, 0] ** 2).sum()

    assert share_kept(WPPCA(5, boundaries=boundaries)) > 0.8
    assert share_kept(PCA(5)) < 0.2


@pytest.mark.parametrize("boundaries", BOUNDARIES)
def test_kernel_wppca_is_wppca_on_explicit_images(data, boundaries):
    vectors, ages = data
    train = vectors[5:].astype(float)
    gamma = 0.8 / train.var(axis=0).sum()
    images = np.linalg.cholesky(np.exp(-gamma * cdist(vectors, vectors, "sqeuclidean")))
    axes = top_eigenvectors(scatter(images[5:], pair_weights(ages[5:], boundaries)), 5)
    found = KernelWPPCA(5, gamma=0.8, boundaries=boundaries).fit(vectors[5:], ages[5:])
    assert_same_columns(found.transform(vectors), (images - images[5:].mean(axis=0)) @ axes)


@pytest.mark.parametrize("seed", range(4))
def test_k_means_on_inner_products_matches_scikit_learn(seed):
    vectors = np.random.default_rng(seed).normal(size=(150, 4))
    gram = vectors @ vectors.T
    seeds = spread_seeds(gram, 7, np.random.RandomState(seed))
    clustering = KMeans(7, init=vectors[seeds], tol=0).fit(vectors)
    distances = clustering.transform(vectors)
    distances[clustering.labels_[:, None] != np.arange(7)] = np.inf
    assert list(central_members(gram, seeds)) == list(distances.argmin(axis=0))


def test_anchors_come_one_from_each_cluster_and_score_by_equation_7():
    random = np.random.default_rng(0)
    clusters = 50 * random.normal(size=(6, 1, 40)) + random.normal(size=(6, 9, 40))
    vectors = clusters.reshape(-1, 40)
    central = [members[cdist(members, [members.mean(axis=0)]).argmin()] for members in clusters]
    expected = vectors @ np.transpose(central)
    np.testing.assert_allclose(Anchors(6).fit(vectors).transform(vectors), expected)


def test_equation_7_tracks_frame_log_likelihood_ratios():
    random = np.random.default_rng(0)
    weights, means = random.dirichlet(np.full(8, 5)), 3 * random.normal(size=(8, 6))
    ubm = Gmm(weights, means, random.uniform(0.5, 2, (8, 6)))
    deviations = np.sqrt(ubm.covariances)

    def speak():
        components = random.choice(8, 600, p=weights)
        own_means = means + 0.3 * deviations * random.normal(size=means.shape)
        return random.normal(own_means[components], deviations[components]).astype(np.float32)

    def log_likelihood(frames, means):
        exponents = -0.5 * (((frames[:, None] - means) / deviations) ** 2).sum(axis=2)
        return logsumexp(exponents + np.log(weights / deviations.prod(axis=1)), axis=1).mean()

    speech = [speak() for _ in range(50)]
    models = np.array([map_adapt(ubm, accumulate(ubm, frames), 4).means for frames in speech])
    vectors = (np.sqrt(weights)[:, None] * (models - means) / deviations).reshape(50, -1)
    anchors = Anchors(6).fit(vectors[:25])
    scores = anchors.transform(vectors[25:])
    for column, index in enumerate(cdist(anchors.anchors_, vectors).argmin(axis=1)):
        ratios = [log_likelihood(x, models[index]) - log_likelihood(x, means) for x in speech[25:]]
        assert np.corrcoef(scores[:, column], ratios)[0, 1] > 0.9


@pytest.mark.parametrize("name", ["pca", "wppca", "anchors", "kernel_wppca"])
def test_gram_coordinates_give_the_same_output_signs_included(name, data):
    vectors, ages = data
    coordinates = np.linalg.qr(vectors.T.astype(float))[1].T
    coordinates = np.pad(coordinates, [(0, 0), (0, 50)]).astype(np.float32)
    found, expected = (reducer(name, 8).fit(x, ages).transform(x) for x in (coordinates, vectors))
    np.testing.assert_allclose(found, expected, atol=2e-3 * np.abs(expected).max())


@pytest.mark.parametrize("name", NAMES)
def test_more_dimensions_than_the_span_are_refused(name, data):
    vectors, ages = data
    span = len(ages) - 1 if name == "kernel_wppca" else min(len(ages) - 1, vectors.shape[1])
    assert reducer(name, span).fit(vectors, ages).transform(vectors).shape == (len(ages), span)
    with pytest.raises(ValueError, match=f"span at most {span} "):
        reducer(name, span + 1).fit(vectors, ages)


@pytest.mark.parametrize("distinct", [1, 3])
@pytest.mark.parametrize("name", NAMES)
def test_repeated_vectors_give_bounded_output(name, distinct, data):
    vectors, ages = data
    repeated = vectors[np.arange(len(ages)) % distinct]
    outputs = reducer(name, 10).fit(repeated, ages).transform(vectors)
    assert outputs.shape == (len(ages), 10)
    assert np.abs(outputs).max() <= 1.01 * (vectors**2).sum(axis=1).max()


def test_axes_beyond_the_rank_are_zero(data):
    vectors, ages = data
    axes = WPPCA(10).fit(vectors[np.arange(len(ages)) % 4], ages).components_
    np.testing.assert_allclose(np.linalg.norm(axes, axis=1), [1] * 3 + [0] * 7, atol=1e-4)


def test_equal_eigenvalues_still_give_orthonormal_axes():
    for size in range(20, 80):  # which of these trip LAPACK depends on rounding
        axes = PCA(2).fit(np.eye(size, dtype=np.float32)).components_
        np.testing.assert_allclose(axes @ axes.T, np.eye(2), atol=1e-4)


@pytest.mark.parametrize("name", NAMES)
def test_no_matrix_is_square_in_the_supervectors_length(name):
    vectors, ages = sample_vectors(30, 13_312)
    unfitted = reducer(name, 10)
    tracemalloc.start()
    try:
        unfitted.fit(vectors, ages)
        assert tracemalloc.get_traced_memory()[1] < 5 * vectors.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["spca", "wppca", "kernel_wppca"])
def test_one_age_is_refused(name, data):
    vectors, ages = data
    with pytest.raises(ValueError, match="more than one age"):
        reducer(name, 2).fit(vectors, np.full_like(ages, 30))


def test_nap_is_pca_without_the_leading_axes_of_the_scatter_within_speakers(data):
    vectors = data[0].astype(np.float64)
    speakers = np.minimum(np.arange(len(vectors)), 6 + np.arange(len(vectors)) // 3)
    within = vectors - [vectors[speakers == each].mean(axis=0) for each in speakers]
    nuisance = top_eigenvectors(within.T @ within, 3)
    expected = decomposition.PCA(4).fit_transform(vectors - vectors @ nuisance @ nuisance.T)
    assert_same_columns(NAP(4, corank=3).fit_transform(vectors, groups=speakers), expected)


def test_nap_is_pca_where_no_speaker_has_two_examples(data):
    found = NAP(4).fit_transform(data[0], groups=np.arange(len(data[0])))
    assert found == pytest.approx(PCA(4).fit_transform(data[0]), abs=1e-5)


@pytest.mark.parametrize("rows", [np.arange(90) >= 0, np.arange(90) >= 18], ids=["all", "fold"])
def test_the_back_end_gives_nap_the_speakers_so_that_it_drops_the_channel(rows):
    examples, labels = generated(90, 120, signal=3, per_speaker=3)
    vectors = examples.branches[0]
    vectors[:, 1] = np.resize([-30, 0, 30], 90)

    def correlation_with_age(name):
        sweep = Reduction(name, dimensions=[1]).sweep([Branch(vectors)], labels, rows, None)
        ((_, (reduced,)),) = sweep
        return abs(np.corrcoef(reduced.branch.take(np.arange(90))[:, 0], labels.ages)[0, 1])

    assert correlation_with_age("pca") < 0.2
    assert correlation_with_age("nap") > 0.9


@pytest.mark.parametrize("name", ["none", *NAMES])
def test_every_reducer_works_in_a_pipeline(name):
    (examples, labels), (new, truth) = (generated(90, 30, seed, signal=3) for seed in (0, 1))
    step = build_plugin("reducer", name, {} if name == "none" else {"n_components": 8}, seed=0)
    pipeline = make_pipeline(step, SVR(kernel="linear", C=100 if "kernel" in name else 0.3))
    pipeline.fit(examples.branches[0], labels.ages)
    assert pipeline.score(new.branches[0], truth.ages) > 0.8


def test_the_documented_pipelines_run():
    page = (Path(__file__).parents[2] / "docs/methods/reducers.md").read_text()
    examples, labels = generated(120, 60, signal=3, per_speaker=3)
    names = {"vectors": examples.branches[0], "ages": labels.ages, "speakers": labels.speakers}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
    assert -names["search"].best_score_ < 8  # The median's MAE is 16.
    assert names["pipeline"].score(names["vectors"], labels.ages) > 0.8
