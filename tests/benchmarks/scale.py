"""How time and memory grow with jobs, hours and the length of a recording."""

import shutil
from itertools import cycle

import numpy as np
import soundfile

from benchmarks.timing import best_of, timed
from support.mock_corpora import Caller, write_fisher
from voxage.base.locate import locate

FISHER = f"--config {locate('egs')}/fisher_age/conf/default.yaml"
CALL_SECONDS, TURN_SECONDS = 600, 3.5


def _stages(data, nj=1):
    """The steps of stages 2 to 4, each after removing its output."""
    options = f"{FISHER} --nj {nj}"
    return {
        2: f"rm -rf feats; make_mfcc.py {options} {data} feats",
        3: f"rm -rf ubm; train_ubm.py {options} {data} feats ubm",
        4: f"rm -rf vectors; train_embedders.py {options} {data} feats ubm embedders;"
        f"extract_vectors.py {options} --for training {data} feats embedders vectors",
    }


def jobs(corpora):
    data, out = corpora.data(8000), corpora.empty("jobs")
    for stage in (2, 3, 4):
        one, two = (best_of(2, _stages(data, nj)[stage], out).wall for nj in (1, 2))
        yield f"stage {stage}: {one:.1f} s with --nj 1, {two:.1f} s with --nj 2; {one / two:.2f}x"


def growth(corpora):
    for hours in (5, 50):
        yield f"{hours} h: " + _costs(corpora.data(8000, hours), corpora.empty("growth"))


def long_recording(corpora):
    data = corpora.empty("long_recording")
    with soundfile.SoundFile(data / "long.wav", "w", 16000, 1, "PCM_16") as file:
        for wav, _ in cycle(corpora.wavs(16000)):
            file.write(soundfile.read(wav, dtype="int16")[0])
            if file.frames >= 3 * 3600 * 16000:
                break
    (data / "wav.scp").write_text(f"long {data}/long.wav\n")
    (data / "utt2spk").write_text("long long\n")
    yield "3 h at 16 kHz: " + _costs(data, data)


def fisher_mock(corpora):
    """Ten-minute shorten-compressed calls with transcripts. Each hour of calls has two of sides."""
    root, work = corpora.empty("fisher_mock"), corpora.empty("fisher_mock_work")
    wavs = cycle(corpora.wavs(8000))

    def turns():
        speech = np.resize(soundfile.read(next(wavs)[0], dtype="int16")[0], CALL_SECONDS * 4000)
        return np.array_split(speech, int(CALL_SECONDS / 2 / TURN_SECONDS))

    # Compressing is slow, so all calls are copies of one. Only the tables tell them apart.
    pair = turns(), turns()
    count = round(corpora.hours * 3600 / CALL_SECONDS)
    calls = [
        [Caller(1000 + 2 * n + side, 20 + 20 * (n % 3), "fm"[side], pair[side]) for side in (0, 1)]
        for n in range(count)
    ]
    write_fisher(root, calls)
    write_fisher(root / "one", calls[:1], shorten=True, transcripts=False)
    compressed = next((root / "one").rglob("*.sph")).rename(root / "call")
    shutil.rmtree(root / "one")
    for path in root.rglob("*.sph"):
        shutil.copyfile(compressed, path)

    recipe = (
        f"{locate('egs')}/fisher_age/run.sh --corpus fisher --corpus-dir {root} --work-dir {work}"
    )
    for stage in (1, 2, 3, 4):
        cost = timed(f"{recipe} --stage {stage} --stop-stage {stage}")
        size = sum(path.stat().st_size for path in work.rglob("*") if path.is_file()) / 1e6
        yield f"{count} calls, stage {stage}: {cost}; {size:.0f} MB on disk so far"


def _costs(data, out):
    costs = {stage: timed(line, out) for stage, line in _stages(data).items()}
    return "; ".join(f"stage {n} {c.cpu:.1f} s, {c.memory:.0f} MB" for n, c in costs.items())
