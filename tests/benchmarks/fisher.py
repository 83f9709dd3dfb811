"""A mock of Fisher: ten-minute calls of real speech, in mu-law under shorten, with transcripts."""

import shutil
from itertools import cycle

import numpy as np
import soundfile

from benchmarks.experiment import PLAIN, Experiment
from benchmarks.timing import HAS_KALDI, NO_KALDI, best_of, ratio, timed, workload
from support.mock_corpora import RATE, Caller, write_fisher
from support.shorten import fisher_sphere

CALL_SECONDS, TURN_SECONDS = 600, 3.5
LINE_NOISE = 12  # in 16-bit steps; digital silence would decode too fast
# sph2pipe is not packaged. It was measured at this many times desphere-native's speed.
SPH2PIPE_SPEED = 3.5
PEER_CALLS = 6


def shorten(corpora):
    """Kaldi's Fisher recipe runs sph2pipe once for each side, and then cuts out the turns."""
    root = _mock(corpora)
    calls = sorted(root.rglob("*.sph"))
    output = timed(workload("decode_shorten", *calls[:PEER_CALLS])).output
    decoder, desphere = (float(each) * len(calls) / PEER_CALLS for each in output.split())
    yield ratio(f"decode {len(calls)} calls", decoder, "desphere-native", desphere)

    experiment = _experiment(corpora, PLAIN)
    ours, work = experiment.stage(2, runs=3).cpu, f"stage 2, {len(calls)} calls"
    if not HAS_KALDI:
        yield f"{work}: {ours:.1f} s; {NO_KALDI}"
        return
    line = (
        "extract-segments scp:sides.scp segments ark:- |"
        f" compute-mfcc-feats --dither=0 --sample-frequency={RATE} ark:- ark:kaldi.ark"
    )
    _write_sides(experiment.folder, root, calls[:PEER_CALLS])
    kaldi = best_of(2, line, experiment.folder).cpu * len(calls) / PEER_CALLS
    sph2pipe = 2 * desphere / SPH2PIPE_SPEED
    peer = f"sph2pipe, estimated at {sph2pipe:.1f} s, and Kaldi"
    yield ratio(work, ours, peer, sph2pipe + kaldi)


def fisher(corpora):
    """Stages 1 to 4. Crops and augmentation are of bounded samples, so they are timed apart."""
    count = len(list(_mock(corpora).rglob("*.sph")))
    experiment, size = _experiment(corpora, PLAIN), 0
    for stage in (1, 2, 3, 4):
        cost = experiment.stage(stage)
        grown, size = experiment.megabytes() - size, experiment.megabytes()
        yield f"{count} calls, stage {stage}: {cost}; {grown:.0f} MB on disk"
    restored = [f"--unset={setting.partition('=')[0]}" for setting in PLAIN]
    cost = experiment.run("--stage", 4, "--stop-stage", 4, "--nj", 1, *restored)
    yield f"stage 4 with crops and augmentation: {cost}"


def _experiment(corpora, settings):
    return Experiment.start(
        "fisher_age", corpora.empty("experiment"), "fisher", _mock(corpora), settings
    )


def _mock(corpora):
    root = corpora.scratch / f"fisher-{corpora.hours:g}"
    if root.is_dir():
        return root
    files, rng = cycle(corpora.files(RATE)), np.random.default_rng(0)

    def caller(number):
        speech = np.resize(soundfile.read(next(files), dtype="int16")[0], CALL_SECONDS * RATE // 2)
        turns = np.array_split(speech, int(CALL_SECONDS / 2 / TURN_SECONDS))
        return Caller(1000 + number, 20 + 20 * (number // 2 % 3), "fm"[number % 2], turns)

    count = round(corpora.hours * 3600 / CALL_SECONDS)
    partial = corpora.empty("partial")
    write_fisher(partial, ([caller(2 * n), caller(2 * n + 1)] for n in range(count)))
    for path in sorted(partial.rglob("*.sph")):
        samples = soundfile.read(path, dtype="int16")[0]
        noisy = samples + LINE_NOISE * rng.standard_normal(samples.shape, np.float32)
        path.write_bytes(fisher_sphere(noisy.clip(-32768, 32767).astype(np.int16)))
    return shutil.move(partial, root)


def _write_sides(folder, root, calls):
    """Write what sph2pipe would give Kaldi for these calls, and the turns of their transcripts."""
    from voxage.audio.recording import read_audio

    sides, turns = [], []
    for call in calls:
        for channel, side in enumerate("AB"):
            name = f"{call.stem}-{side}"
            soundfile.write(
                folder / f"{name}.wav", read_audio(call.read_bytes(), RATE, channel), RATE
            )
            sides.append(f"{name} {name}.wav\n")
        (transcript,) = root.glob(f"*/data/trans/*/{call.stem}.txt")
        for start, end, side, *_ in (
            line.split() for line in transcript.read_text().splitlines() if line[:1].isdigit()
        ):
            name = f"{call.stem}-{side[0]}"
            turns.append(f"{name}-{float(start):07.2f} {name} {start} {end}\n")
    (folder / "sides.scp").write_text("".join(sides))
    (folder / "segments").write_text("".join(sorted(turns)))
