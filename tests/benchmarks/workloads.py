"""Library calls and their peers, each run as a process that imports only what it needs."""

import sys
import time
import warnings

import numpy as np

SVM_SETTINGS = {"kernel": "rbf", "C": 1.0, "gamma": 0.5}


def load_gmm(path):
    from voxage.gmm.model import Gmm

    return Gmm(**np.load(path))


def train_ubm(frames, components, covariance, output):
    from voxage.gmm.settings import UbmSettings
    from voxage.gmm.train import train_ubm

    ubm = train_ubm(np.load(frames), UbmSettings(components=components, covariance=covariance), 0)
    np.savez(output, weights=ubm.weights, means=ubm.means, covariances=ubm.covariances)


def statistics(frames, gmm):
    from voxage.gmm.statistics import accumulate

    ubm = load_gmm(gmm)
    accumulate(ubm, np.load(frames), "full" if ubm.is_full else "diagonal")


def sklearn_statistics(frames, gmm):
    """Print the seconds per frame of an EM step, at the block size that suits it best."""
    from sklearn.mixture import GaussianMixture

    ubm, frames = load_gmm(gmm), np.load(frames, mmap_mode="r")
    mixture = GaussianMixture(ubm.components, covariance_type="full" if ubm.is_full else "diag")
    factors = ubm.whitening.transpose(0, 2, 1) if ubm.is_full else ubm.whitening
    rates = []
    for size in (1000, 4000, 20_000):
        start = time.process_time()
        for block in np.array(frames[:60_000]).reshape(-1, size, ubm.dimension):
            mixture.weights_, mixture.means_, mixture.precisions_cholesky_ = (
                each.astype(np.float32) for each in (ubm.weights, ubm.means, factors)
            )
            mixture.reg_covar = 0.01
            mixture._m_step(block, mixture._e_step(block)[1])
        rates.append((time.process_time() - start) / 60_000)
    print(min(rates))


def train_svms(data, output):
    from pathlib import Path

    from voxage.backend.backend import Backend, BranchMap, Subsystem
    from voxage.backend.branches import Joined
    from voxage.backend.labels import Labels
    from voxage.backend.objectives import GroupObjective
    from voxage.backend.settings import ClassifierSettings
    from voxage.backend.solve import train_scorers
    from voxage.backend.system import DurationBand
    from voxage.backend.training_set import TrainingSet
    from voxage.backend.trials import Trial
    from voxage.base.records import write_artifact

    groups = np.load(f"{data}/groups.npy")
    labels = Labels(groups, np.arange(len(groups)), np.full(len(groups), ""))
    examples = TrainingSet([np.load(f"{data}/train.npy")], labels, 5, 0)
    settings = ClassifierSettings(**SVM_SETTINGS)
    objective = GroupObjective(groups, labels.speakers, [25.5, 54.5], settings, 0)
    joined = Joined(examples.branches, examples.weights, labels.fitted)
    trials = {n: Trial(objective.candidates[0], each) for n, each in enumerate(objective.problems)}
    maps = [BranchMap(None, examples.branches[0].mean, joined.scales[0])]
    space = Subsystem(maps, train_scorers(trials, joined, examples.whole))
    tier = DurationBand(0.0, (0.0, 0.0), {"any": Backend([space], None, None, {}, {})}, None)
    write_artifact(tier, Path(output), "", {})


def score_svms(data, model):
    from pathlib import Path

    from voxage.backend.system import DurationBand
    from voxage.base.records import read_artifact

    backend = read_artifact(Path(model), DurationBand).backends["any"]
    np.save(f"{data}/scores.npy", backend.score(backend.reduce([np.load(f"{data}/test.npy")])))


def sklearn_svms(data, scored):
    """Print the seconds to train, the seconds per scored vector, and the gap to voxage's scores."""
    from sklearn.svm import SVC

    train, groups = np.load(f"{data}/train.npy"), np.load(f"{data}/groups.npy")
    test, ours = (np.load(f"{data}/{name}.npy")[: int(scored)] for name in ("test", "scores"))
    settings = SVM_SETTINGS | {"gamma": SVM_SETTINGS["gamma"] / float(train.var(axis=0).sum())}
    start = time.process_time()
    machines = [SVC(**settings, class_weight="balanced").fit(train, groups == g) for g in range(3)]
    middle = time.process_time()
    scores = np.column_stack([machine.decision_function(test) for machine in machines])
    print(middle - start, (time.process_time() - middle) / len(test), np.abs(scores - ours).max())


def pca(data):
    from voxage.plugins.registry import build_plugin

    build_plugin("reducer", "pca", {"n_components": 600}, seed=0).fit(np.load(f"{data}/train.npy"))


def sklearn_pca(data):
    from sklearn.decomposition import PCA

    PCA(600).fit(np.load(f"{data}/train.npy"))


def predict(model, *paths):
    """Print the seconds of audio per CPU second of a loaded model, called on one file at a time."""
    import soundfile

    import voxage

    predictor = voxage.load(model)
    predictor.predict(paths[0])
    start = time.process_time()
    for path in paths:
        predictor.predict(path)
    spent = time.process_time() - start
    print(sum(soundfile.info(path).duration for path in paths) / spent)


def decode_shorten(*calls):
    """Print the CPU seconds that voxage, and then desphere, take to decode both sides."""
    from pathlib import Path

    import desphere

    from voxage.audio.recording import Recording

    def ours(call):
        with Recording(call):  # Opening a call decodes all of it, into a temporary file.
            pass

    for decode in (ours, lambda call: desphere.transcode_bytes(Path(call).read_bytes())):
        decode(calls[0])
        start = time.process_time()
        for call in calls:
            decode(call)
        print(time.process_time() - start)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    globals()[sys.argv[1]](*sys.argv[2:])
