"""train_child_check.py: the network that tells children's voices from adults'."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from voxage.audio.degradation import draw_degradation
from voxage.audio.reader import AudioFiles
from voxage.base.console import progress, say
from voxage.base.errors import VoxageError
from voxage.base.fingerprint import fingerprint
from voxage.base.records import write_artifact
from voxage.data.datadir import read_data_dir
from voxage.data.utterance import Utterance
from voxage.embed.child_check import ENVELOPE, FEATURES, ChildCheck, voiced_frames
from voxage.features.store import source_keys
from voxage.stages.output import Output

CHILD_UNDER, ADULT_FROM = 13, 18
MOST_SPEAKERS, MOST_UTTERANCES, MOST_SAMPLES = 2000, 20, 10 * FEATURES.sample_rate
FRAMES, HIDDEN_UNITS, EPOCHS = 400_000, (64, 32), 6
# Men are easy to tell from children, so most of the effort goes on women.
WEIGHT_OF_A_MAN = 0.4
# Each frame passes through a random filter, so that the microphone says little. This is its
# deviation in the first cepstrum, against that of speech. Higher cepstra get less.
FILTER_DEVIATION, FILTER_DECAY = 1.0, 0.7
# A mean over frames is milder than a whole voice's log odds.
OUTPUT_SCALE = 2.0


@dataclass(frozen=True)
class Speaker:
    """`corpus` names the data directory too, in case it was never combined with others."""

    corpus: tuple[Path, str]
    is_child: bool
    utterances: list[Utterance]


def train_child_check(data: Sequence[Path], path: Path, seed: int) -> None:
    rng = np.random.default_rng(seed)
    speakers = list(_speakers(data, rng))
    children = sum(speaker.is_child for speaker in speakers)
    if children in (0, len(speakers)):
        raise VoxageError(
            f"The check needs speakers under {CHILD_UNDER} and speakers of {ADULT_FROM} or more."
        )
    settings = {"children": children, "adults": len(speakers) - children, "seed": seed}
    keys = source_keys(each.source for speaker in speakers for each in speaker.utterances)
    inputs = [(s.is_child, [(keys[u.source], u.gender) for u in s.utterances]) for s in speakers]
    output = Output(path, fingerprint(inputs, settings), settings)
    if output.is_pending():
        write_artifact(_fit(*_draw_frames(speakers, rng), rng), *output)
    say(f"{path}: trained on {children} children and {settings['adults']} adults")


def _speakers(data: Sequence[Path], rng: np.random.Generator) -> Iterator[Speaker]:
    """A bounded sample of each corpus's children and adults. Teenagers are neither."""
    found: dict[tuple[tuple[Path, str], bool], dict[str, list[Utterance]]] = defaultdict(dict)
    for folder in data:
        for each in read_data_dir(folder):
            assert each.age is not None
            low, past = each.age_range or (each.age, np.nextafter(each.age, np.inf))
            if past <= CHILD_UNDER or low >= ADULT_FROM:
                kind = (folder, each.corpus), bool(low < CHILD_UNDER)
                found[kind].setdefault(each.speaker, []).append(each)
    for (corpus, is_child), by_speaker in found.items():
        for name in rng.permutation(sorted(by_speaker))[:MOST_SPEAKERS]:
            yield Speaker(corpus, is_child, by_speaker[name][:MOST_UTTERANCES])


def _shares(speakers: Sequence[Speaker]) -> np.ndarray:
    """Each speaker's share of the frames.

    Adults who were recorded alongside children count as much as all the others, because only
    they show which differences are not the corpus's.
    """
    with_children = {speaker.corpus for speaker in speakers if speaker.is_child}
    kinds = [(speaker.is_child, speaker.corpus in with_children) for speaker in speakers]
    sizes = Counter(kinds)
    shares = np.array([1 / sizes[kind] for kind in kinds])
    adults = np.array([not speaker.is_child for speaker in speakers])
    shares[adults] /= shares[adults].sum()
    shares[adults & [each.utterances[0].gender == "m" for each in speakers]] *= WEIGHT_OF_A_MAN
    return shares / shares.sum()


def _draw_frames(
    speakers: Sequence[Speaker], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Frames (n, 22) of clean and degraded speech, and whether each is a child's."""
    frames, is_child = [], []
    counts = rng.multinomial(FRAMES, _shares(speakers))
    with AudioFiles(FEATURES.sample_rate) as files, progress("speakers", len(speakers)) as show:
        for done, (speaker, count) in enumerate(zip(speakers, counts, strict=True), 1):
            waveforms = []
            for utterance in speaker.utterances:
                for degradation in ("", draw_degradation(rng)):
                    source = replace(utterance.source, degradation=degradation)
                    waveforms.append(np.concatenate(list(files.blocks(source)))[:MOST_SAMPLES])
                if sum(map(len, waveforms)) > FEATURES.shift_samples * 10 * count:
                    break
            if len(voiced := voiced_frames(waveforms, FEATURES.sample_rate)):
                frames.append(rng.choice(voiced, count))
                is_child.append(np.full(count, speaker.is_child))
            show(done)
    return np.concatenate(frames), np.concatenate(is_child)


def _fit(frames: np.ndarray, is_child: np.ndarray, rng: np.random.Generator) -> ChildCheck:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier

    mean, deviation = frames.mean(axis=0, dtype=float), frames.std(axis=0, dtype=float)
    inputs = ((frames - mean) / deviation).astype(np.float32)
    count, cepstra = inputs[:, ENVELOPE].shape
    deviations = FILTER_DEVIATION / np.arange(1, cepstra + 1) ** FILTER_DECAY
    inputs[:, ENVELOPE] += rng.standard_normal((count, cepstra)) * deviations
    network = MLPClassifier(
        HIDDEN_UNITS,
        alpha=0.01,
        batch_size=512,
        learning_rate_init=0.002,
        max_iter=EPOCHS,
        random_state=int(rng.integers(1 << 32)),
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(inputs, is_child)
    weights, biases = network.coefs_, network.intercepts_
    weights[0] /= deviation[:, None]
    biases[0] -= mean @ weights[0]
    weights[-1] *= OUTPUT_SCALE
    biases[-1] *= OUTPUT_SCALE
    return ChildCheck(weights, biases)
