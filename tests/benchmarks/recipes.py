"""Stages 2 and 4 as users run them, against Kaldi's programs on the same files."""

import kaldiio

from benchmarks.experiment import Experiment
from benchmarks.timing import HAS_KALDI, NO_KALDI, best_of, ratio, timed

# Kaldi's statistics cost the same for every frame, so they are timed on one file in so many.
PEER_SHARE = 4


def features(corpora):
    for rate in corpora.folders:
        experiment = Experiment.on_table(corpora, rate)
        ours = experiment.stage(2, runs=4).cpu
        work = f"stage 2, {len(corpora.files(rate))} files at {rate} Hz"
        if HAS_KALDI:
            yield ratio(work, ours, "compute-mfcc-feats", _kaldi_mfcc(experiment, rate))
        else:
            yield f"{work}: {ours:.1f} s; {NO_KALDI}"


def supervectors(corpora):
    """Kaldi is given voxage's speech marks, so that both sides take the very same frames."""
    experiment = Experiment.on_table(corpora, 8000, stop_stage=3)
    ours = {
        "stages 2 and 4 in one run, with the UBM up to date": experiment.stage(2, 4, runs=3).cpu,
        "the same in a run for each": sum(experiment.stage(n, runs=2).cpu for n in (2, 4)),
    }
    if not HAS_KALDI:
        yield from (f"{work}: {seconds:.1f} s; {NO_KALDI}" for work, seconds in ours.items())
        return
    folder, mfcc = experiment.folder, _kaldi_mfcc(experiment, 8000)
    marks = {}
    for name in ("train", "test"):
        timed(f"export_features.py data/{name} exp/features {name}.ark", folder)
        marks |= dict(kaldiio.load_ark(str(folder / f"{name}_vad.ark")))
    part = dict(sorted(marks.items())[::PEER_SHARE])
    kaldiio.save_ark(str(folder / "vad.ark"), part)
    (folder / "part").write_text("".join(f"{name}\n" for name in part))
    timed("subset-feats --include=part ark:kaldi.ark ark:part.ark", folder)
    speech = (
        "add-deltas --delta-order=1 ark:part.ark ark:- |"
        " select-voiced-frames ark:- ark:vad.ark ark:-"
    )
    start = "--num-gauss=512 --num-iters=4 --num-frames=30000"
    timed(f"{speech} | gmm-global-init-from-feats {start} ark:- ubm.mdl", folder)
    statistics = timed(f"{speech} | gmm-global-acc-stats ubm.mdl ark:- stats", folder).cpu
    share = sum(each.sum() for each in part.values()) / sum(each.sum() for each in marks.values())
    for work, seconds in ours.items():
        yield ratio(work, seconds, "Kaldi's MFCCs and statistics", mfcc + statistics / share)


def _kaldi_mfcc(experiment, rate):
    """Leave the features in kaldi.ark, and return their CPU time."""
    timed("LC_ALL=C sort data/train/wav.scp data/test/wav.scp > wav.scp", experiment.folder)
    line = f"compute-mfcc-feats --dither=0 --sample-frequency={rate} scp:wav.scp ark:kaldi.ark"
    return best_of(2, f"rm -f kaldi.ark; {line}", experiment.folder).cpu
