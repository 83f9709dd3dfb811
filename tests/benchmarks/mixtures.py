"""The mixtures' kernels against Kaldi and scikit-learn. Slow peers run on a part, scaled up."""

import re
from functools import cache

import kaldiio
import numpy as np

from benchmarks.timing import HAS_KALDI, NO_KALDI, best_of, ratio, timed, workload
from benchmarks.workloads import load_gmm
from voxage.base.locate import locate
from voxage.config import load_config
from voxage.embed.example import Example
from voxage.gmm.model import Gmm
from voxage.gmm.statistics import accumulate

UBM_FRAMES = 200_000
FRAMES, PEER_FRAMES = 7_200_000, 500_000


def statistics(corpora):
    for rate, components, covariance in ((8000, 512, "diagonal"), (16000, 256, "full")):
        folder = _frames(corpora, rate)
        frames = np.load(folder / "all.npy", mmap_mode="r")
        timed(workload("train_ubm", "sample.npy", components, covariance, "ubm.npz"), folder)
        ours = best_of(2, workload("statistics", "all.npy", "ubm.npz"), folder).cpu
        work = f"{components} x {frames.shape[1]} {covariance}, {len(frames) / ours:,.0f} frames/s"
        per_frame = timed(workload("sklearn_statistics", "all.npy", "ubm.npz"), folder).output
        yield ratio(work, ours, "scikit-learn", float(per_frame) * len(frames))
        if covariance == "diagonal" and HAS_KALDI:
            _write_kaldi_gmm(folder / "ubm.txt", load_gmm(folder / "ubm.npz"))
            part = _write_archive(folder / "part.ark", frames[:PEER_FRAMES])
            theirs = timed("gmm-global-acc-stats ubm.txt ark:part.ark stats", folder).cpu
            yield ratio(work, ours, "gmm-global-acc-stats", theirs * len(frames) / part)


def ubm(corpora):
    folder = _frames(corpora, 8000)
    ours = best_of(2, workload("train_ubm", "sample.npy", 512, "diagonal", "ubm.npz"), folder).cpu
    held_out = np.load(folder / "held_out.npy")

    def fit(gmm):
        return f"{accumulate(gmm, held_out, 'none').log_likelihood / len(held_out):.3f}"

    work = f"512 Gaussians, held-out log-likelihood {fit(load_gmm(folder / 'ubm.npz'))}"
    if not HAS_KALDI:
        yield f"{work}: {ours:.1f} s; {NO_KALDI}"
        return
    count = _write_archive(folder / "sample.ark", np.load(folder / "sample.npy"))
    options = f"--binary=false --num-gauss=512 --num-iters=20 --num-frames={count} --num-threads=1"
    theirs = timed(f"gmm-global-init-from-feats {options} ark:sample.ark kaldi.txt", folder).cpu
    peer = f"gmm-global-init-from-feats, {fit(_read_kaldi_gmm(folder / 'kaldi.txt'))}"
    yield ratio(work, ours, peer, theirs)


@cache
def _frames(corpora, rate):
    """Write speech frames: 20 hours of them, a sample, and other recordings' frames."""
    import soundfile

    preset = {8000: "mfcc_htk.yaml", 16000: "mfcc_bocklet.yaml"}[rate]
    settings = load_config([locate("conf") / preset], []).features
    by_recording = [
        Example.from_waveform(soundfile.read(wav, dtype="float32")[0], settings, None).features
        for wav in corpora.files(rate, 5)
    ]
    folder, rng, cut = (
        corpora.empty(f"frames{rate}"),
        np.random.default_rng(0),
        len(by_recording) // 10,
    )
    held_out, frames = np.concatenate(by_recording[:cut]), np.concatenate(by_recording[cut:])
    np.save(folder / "held_out.npy", held_out)
    np.save(folder / "sample.npy", rng.permutation(frames)[:UBM_FRAMES])
    np.save(folder / "all.npy", np.resize(frames, (FRAMES, frames.shape[1])))
    return folder


def _write_archive(path, frames):
    parts = np.array_split(np.asarray(frames), len(frames) // 2000)
    kaldiio.save_ark(str(path), {f"u{number:06d}": part for number, part in enumerate(parts)})
    return len(frames)


def _write_kaldi_gmm(path, gmm):
    def matrix(rows):
        return "[ " + "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(rows)) + " ]"

    path.write_text(
        f"<DiagGMM>\n<WEIGHTS> {matrix(gmm.weights)}\n"
        f"<MEANS_INVVARS> {matrix(gmm.means / gmm.variances)}\n"
        f"<INV_VARS> {matrix(1 / gmm.variances)}\n</DiagGMM>\n"
    )


def _read_kaldi_gmm(path):
    fields = dict(re.findall(r"<(\w+)>\s*\[([^]]*)]", path.read_text()))
    weights, scaled_means, precisions = (
        np.loadtxt(fields[name].strip().splitlines())
        for name in ("WEIGHTS", "MEANS_INVVARS", "INV_VARS")
    )
    return Gmm(weights, scaled_means / precisions, 1 / precisions)
