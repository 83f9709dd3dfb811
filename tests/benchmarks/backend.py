"""Stages 5 to 7 on generated vectors, from the size of Dobry et al.'s to Common Voice's."""

import json
import shlex
import shutil
import sys
from functools import cache

import numpy as np

from benchmarks.timing import best_of, ratio, timed, workload
from voxage.base.locate import locate
from voxage.base.records import read_artifact
from voxage.embed.embeddings import Embeddings
from voxage.model.model import Model
from voxage.recipe.new import new_recipe

GROUPS = {(18, 26): 1250, (26, 55): 1400, (55, 81): 750}
COUNT, DIMENSION, FACTORS = sum(GROUPS.values()), 13_312, 200
PEER_SCORED = 100
RELEASED_SWEEP_SECONDS = 602  # on a Zen 4 core
FISHER = f"--config {locate('egs') / 'fisher_age/conf/default.yaml'}"
# The default grids of C and epsilon. Each further value of gamma would cost as much again.
HEADS = {
    name: shlex.join(
        [
            "--set",
            "group_edges=[26, 55]",
            "--set",
            f"regressor={head}",
            "--set",
            f"classifier={head}",
        ]
    )
    for name, head in {"linear": "{kernel: linear}", "rbf": "{kernel: rbf, gamma: 0.5}"}.items()
}
# Local jobs are forks, so a constant that is changed before the step starts holds in them too.
CHANGED = """import runpy, sys, voxage.backend.{0}
voxage.backend.{0}.{1} = {2}
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def svm(corpora):
    data = _generated(corpora)
    training = best_of(2, workload("train_svms", data, data / "svms.h5")).cpu
    scoring = best_of(2, workload("score_svms", data, data / "svms.h5")).cpu
    peer = timed(workload("sklearn_svms", data, PEER_SCORED)).output
    peer_training, per_vector, gap = map(float, peer.split())
    yield ratio("train three RBF SVMs", training, "SVC.fit", peer_training)
    work = f"score {COUNT} vectors, within {gap:.0e} of the peer"
    yield ratio(work, scoring, "SVC.decision_function", per_vector * COUNT)


def pca(corpora):
    ours, theirs = (
        best_of(3, workload(name, _generated(corpora))) for name in ("pca", "sklearn_pca")
    )
    yield ratio("exact PCA to 600", ours.cpu, "scikit-learn's default", theirs.cpu)


def paper_size(corpora):
    """One gender's whole sweep, as the Fisher recipe runs it."""
    work = _imported(corpora, FISHER, DIMENSION, train=COUNT, test=COUNT)
    new_recipe(work / "recipe", "fisher_age")
    for script in work.glob("recipe/0[1-4]_*.sh"):
        script.unlink()
    timed(
        "mkdir -p data exp/vectors; cp -r train data; cp -r embedders exp;"
        "mv vectors_train exp/vectors/train; ln -s exp/systems systems",
        work,
    )
    cost = timed("recipe/run.sh --work-dir . --stage 5 --stop-stage 5", work)
    yield f"stage 5 on all cores: {cost}; voxage 0.1.0 took {RELEASED_SWEEP_SECONDS} s CPU"
    for stage, line in {
        6: "score.py systems test vectors_test predictions;"
        f"evaluate.py {FISHER} train test predictions results.tsv",
        7: "make_report.py predictions results.tsv report.html",
    }.items():
        yield f"stage {stage}: {timed(line, work)}"


def full_grid(corpora, count=COUNT):
    """The same sweep beside one in which LIBSVM fits every grid point in every fold."""
    work = _imported(corpora, FISHER, DIMENSION, train=count)
    ours, errors = _train(work, FISHER), _cross_validated(work)
    full = _train(work, FISHER, ("solve", "LEAST_FOR_DESCENT", sys.maxsize))
    yield ratio(f"stage 5, {count} examples", ours.cpu, "LIBSVM on the full grid", full.cpu)
    mae, eer = np.abs(errors / _cross_validated(work) - 1).max(axis=0)
    yield f"{len(errors)} systems' cross-validated MAEs differ by up to {mae:.2%}, EERs {eer:.2%}"


def large_corpus(
    corpora, sizes=((18_000, 832), (20_000, 1000), (200_000, 1000), (50_000, DIMENSION))
):
    for count, dimension in sizes:
        work = _imported(corpora, "", dimension, train=count)
        for kernel, options in HEADS.items():
            cost = _train(work, options)
            mae = _cross_validated(work)[0, 0]
            yield f"{count} x {dimension}, {kernel}: {cost}; cross-validated MAE {mae:.2f}"


def large_solver(corpora, dimensions=(1000, DIMENSION)):
    """The error on new speakers at the size where the exact solver gives way."""
    for dimension in dimensions:
        work = _imported(corpora, "", dimension, train=10_000)
        vectors, ages = _vectors(COUNT, dimension, seed=1)
        new = Embeddings([vectors], np.full(COUNT, np.nan), np.full(COUNT, np.nan))
        for kernel, options in HEADS.items():
            for solver, change in (("exact", None), ("large", ("training_set", "MOST_EXACT", 0))):
                cost = _train(work, f"{options} --set classifier=false", change)
                found = read_artifact(work / "model.h5", Model).estimate(new, np.full(COUNT, ""))
                mae = np.abs(found.regressor_ages - ages).mean()
                yield f"10000 x {dimension}, {kernel}, {solver}: MAE {mae:.3f}; {cost}"


def _train(work, options, change=None):
    shutil.rmtree(work / "systems", ignore_errors=True)
    step = [str(locate("steps") / "train_systems.py")]
    if change:
        step = [sys.executable, "-c", CHANGED.format(*change), *step]
    folders = "train embedders vectors_train systems model.h5"
    return timed(f"{shlex.join(step)} --nj 1 {options} {folders}", work)


def _cross_validated(work):
    systems = json.loads((work / "systems/manifest.json").read_text())["systems"]
    return np.array([[each["cv_mae"], each["cv_eer"]] for each in systems])


def _imported(corpora, options, dimension, **counts):
    """A folder with a data directory of each size, and its vectors."""
    work = corpora.empty("back_end")
    for seed, (name, count) in enumerate(counts.items()):
        vectors, ages = _vectors(count, dimension, seed)
        np.savez(work / "vectors.npz", ids=_write_labels(work / name, ages), vectors=vectors)
        del vectors
        timed(f"import_vectors.py {options} {name} vectors.npz embedders vectors_{name}", work)
    (work / "vectors.npz").unlink()
    return work


def _vectors(count, dimension, seed):
    """Speaker factors of falling variance, of which a few follow age, under white noise."""
    loadings = np.random.default_rng(0).standard_normal((FACTORS, dimension), dtype=np.float32)
    loadings *= 0.25 / np.sqrt(np.arange(1, FACTORS + 1))[:, None]
    rng = np.random.default_rng(seed + 1)
    spans = np.repeat(list(GROUPS), list(GROUPS.values()), axis=0)
    ages = rng.integers(*spans[np.arange(count) * COUNT // count].T)
    factors = rng.standard_normal((count, FACTORS), dtype=np.float32)
    factors[:, 10:14] += 0.6 * (ages[:, None] - 40) / 18
    factors[:, 1] *= ages / 40  # Only a non-linear kernel can use this.
    vectors = rng.standard_normal((count, dimension), dtype=np.float32)
    vectors += factors @ loadings
    return vectors, ages


@cache
def _generated(corpora):
    folder = corpora.empty("generated")
    for seed, name in enumerate(("train", "test")):
        np.save(folder / f"{name}.npy", _vectors(COUNT, DIMENSION, seed)[0])
    np.save(folder / "groups.npy", np.repeat(range(3), list(GROUPS.values())))
    return folder


def _write_labels(folder, ages):
    ids = [f"{folder.name}{number:06d}" for number in range(len(ages))]
    folder.mkdir()
    for table, values in {"utt2spk": ids, "utt2age": ages, "spk2gender": "f" * len(ids)}.items():
        (folder / table).write_text("".join(f"{k} {v}\n" for k, v in zip(ids, values, strict=True)))
    return ids
