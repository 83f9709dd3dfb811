"""Stages 5 to 7 on generated supervectors of the size of Dobry et al.'s."""

from dataclasses import asdict
from functools import cache

import numpy as np
from voxage.stages.plan import Plan

from benchmarks.timing import best_of, ratio, timed, workload
from voxage.base.locate import locate
from voxage.base.records import write_artifact
from voxage.config import load_config
from voxage.embed.embeddings import Embeddings
from voxage.embed.extractor import Extractor
from voxage.embed.store import WHOLE, Rows, Views, write_shard
from voxage.gmm.model import Gmm
from voxage.plugins.fitted import Fitted
from voxage.plugins.registry import build_plugin
from voxage.stages.dataset import Dataset
from voxage.stages.vectors import shard_outputs

GROUPS = {(18, 26): 1250, (26, 55): 1400, (55, 81): 750}
COUNT, DIMENSION, FACTORS = sum(GROUPS.values()), 13_312, 200
PEER_SCORED = 100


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
    data, work = _generated(corpora), corpora.empty("paper_size")
    config_file = locate("egs") / "fisher_age/conf/default.yaml"
    config = load_config([config_file], [])
    (branch,) = Plan(config).branches.values()
    ubm = Gmm(np.full(512, 1 / 512), np.zeros((512, 26)), np.ones((512, 26)))
    embedder = Fitted(
        "embedder", "supervector", build_plugin("embedder", "supervector", {}, seed=0)
    )
    embedding = Extractor(config.features, ubm, "", embedder, 240.0)
    write_artifact(embedding, work / f"embedders/{branch.name}.h5", "generated", {})
    for name in ("train", "test"):
        ids = _write_labels(work / name, np.load(data / f"{name}_ages.npy"))
        settings = {
            "audio": Dataset(work / name, config.data).audio_fingerprint,
            "embedder": "generated",
            "views": asdict(Views(False, (), 1)),
            "shards": 1,
            "skipped": 0,
        }
        embedded = Embeddings(
            [np.load(data / f"{name}.npy")], np.full(COUNT, 240.0), np.zeros(COUNT)
        )
        (output,) = shard_outputs(work / f"vectors_{name}" / branch.name, settings)
        write_shard({WHOLE: Rows(ids, ids, embedded)}, *output)

    options, training = f"--config {config_file}", "train embedders vectors_train systems"
    for stage, line in {
        5: f"train_systems.py {options} {training} model.h5",
        6: f"score.py {options} {training} test vectors_test predictions;"
        f"evaluate.py {options} train test predictions results.tsv",
        7: "make_report.py predictions results.tsv report.html",
    }.items():
        cost = timed(line, work)
        yield f"stage {stage}: {cost}"


@cache
def _generated(corpora):
    """Speaker factors of falling variance, of which a few follow age, under white noise."""
    folder, rng = corpora.empty("generated"), np.random.default_rng(0)
    loadings = rng.standard_normal((FACTORS, DIMENSION), dtype=np.float32)
    loadings *= 0.25 / np.sqrt(np.arange(1, FACTORS + 1))[:, None]
    for name in ("train", "test"):
        ages = np.concatenate([rng.integers(*span, count) for span, count in GROUPS.items()])
        factors = rng.standard_normal((COUNT, FACTORS), dtype=np.float32)
        factors[:, 10:14] += 0.6 * (ages[:, None] - ages.mean()) / ages.std()
        noise = rng.standard_normal((COUNT, DIMENSION), dtype=np.float32)
        np.save(folder / f"{name}.npy", factors @ loadings + noise)
        np.save(folder / f"{name}_ages.npy", ages)
    np.save(folder / "groups.npy", np.repeat(range(3), list(GROUPS.values())))
    return folder


def _write_labels(folder, ages):
    ids = [f"{folder.name}{number:04d}" for number in range(len(ages))]
    folder.mkdir()
    tables = {
        "wav.scp": [f"{folder}/{name}.wav" for name in ids],
        "utt2spk": ids,
        "utt2age": ages,
        "spk2gender": "f" * len(ids),
    }
    for table, values in tables.items():
        (folder / table).write_text("".join(f"{k} {v}\n" for k, v in zip(ids, values, strict=True)))
    return ids
