"""How time and memory grow with jobs, hours and the length of a recording."""

import soundfile

from benchmarks.experiment import Experiment
from benchmarks.timing import timed
from voxage.base.locate import locate

FISHER = f"--config {locate('egs')}/fisher_age/conf/default.yaml --nj 1"


def jobs(corpora):
    experiment = Experiment.on_table(corpora, 8000, stop_stage=2)
    for stage in (2, 3, 4):
        one, two = (experiment.stage(stage, nj=nj, runs=2).wall for nj in (1, 2))
        yield f"stage {stage}: {one:.1f} s with --nj 1, {two:.1f} s with --nj 2; {one / two:.2f}x"


def growth(corpora):
    """With the Fisher recipe's own settings, crops and augmentation included."""
    for hours in (1, corpora.hours):
        experiment = Experiment.on_table(corpora, 8000, hours, settings=())
        yield f"{hours:g} h: " + _listed({stage: experiment.stage(stage) for stage in (1, 2, 3, 4)})


def mp3(corpora):
    for hours in (0.25, 1):
        costs = {
            suffix: Experiment.on_table(corpora, 16000, hours, suffix=suffix).stage(2, runs=2).cpu
            for suffix in (".wav", ".mp3")
        }
        yield f"stage 2, {hours} h: WAV {costs['.wav']:.1f} s, MP3 {costs['.mp3']:.1f} s"


def long_recording(corpora):
    data = corpora.empty("long_recording")
    with soundfile.SoundFile(data / "long.wav", "w", 16000, 1, "PCM_16") as file:
        for path in corpora.files(16000, 3):
            file.write(soundfile.read(path, dtype="int16")[0])
    (data / "wav.scp").write_text(f"long {data}/long.wav\n")
    (data / "utt2spk").write_text("long long\n")
    steps = {
        2: f"make_mfcc.py {FISHER} . feats",
        3: f"train_ubm.py {FISHER} . feats ubm",
        4: f"train_embedders.py {FISHER} . feats ubm embedders;"
        f"extract_vectors.py {FISHER} --for training . feats embedders vectors",
    }
    yield "3 h at 16 kHz: " + _listed({stage: timed(line, data) for stage, line in steps.items()})


def _listed(costs):
    return "; ".join(f"stage {n} {c.cpu:.1f} s, {c.memory:.0f} MB" for n, c in costs.items())
