"""Small recordings and data directories, and the rules of Kaldi's validator."""

import numpy as np
import soundfile


def write_noise(path, seed, *, seconds=0.2, channels=1, **options):
    """Every seed gives other samples, at one and the same length."""
    samples = np.random.default_rng(seed).integers(-9000, 9000, (int(8000 * seconds), channels))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples.astype(np.int16), 8000, **options)
    return path


def write_lines(folder, **files):
    """Write each list of rows as a file. wav_scp stands for wav.scp."""
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in files.items():
        lines = "".join(" ".join(map(str, row)) + "\n" for row in rows)
        (folder / name.replace("_", ".")).write_text(lines)
    return folder


def kaldi_objections(folder):
    """The rules of utils/validate_data_dir.sh --no-feats that a directory breaks."""
    rows = {
        path.name: [line.split() for line in path.read_bytes().splitlines()]
        for path in folder.glob("[!.]*")
        if path.suffix != ".json"
    }
    keys = {name: [row[0] for row in each] for name, each in rows.items()}
    utterances, segments = keys["utt2spk"], rows.get("segments", [])
    from_speakers = [[name, speaker] for speaker, *names in rows["spk2utt"] for name in names]
    rules = {
        "sorted and unique": all(each == sorted(set(each)) for each in keys.values()),
        "spk2utt": from_speakers == rows["utt2spk"],
        "segments": all(len(row) == 4 and float(row[3]) > float(row[2]) for row in segments),
        "recordings": keys["wav.scp"] == (sorted({row[1] for row in segments}) or utterances),
        "spk2gender": keys.get("spk2gender", keys["spk2utt"]) == keys["spk2utt"],
    }
    for name in ("segments", "text", "utt2uniq"):
        rules[f"utterances of {name}"] = keys.get(name, utterances) == utterances
    return [rule for rule, holds in rules.items() if not holds]
