#!/usr/bin/env python3
"""Generate a small corpus of synthetic voices, so that a recipe runs with no download.

Pitch, formants and tempo follow age and gender, with overlap. The speakers are children with ages
in months if the config's ages are children's, and otherwise adults. Results on them show that the
recipe works, and nothing about its accuracy on people.

Example:
    prepare_demo.py --config conf/config.yaml data
"""

import io
import math
import wave
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.fingerprint import fingerprint
from voxage.base.ownership import remove_own, write_own
from voxage.data.corpus import Corpus
from voxage.data.preparer import run_preparer
from voxage.data.utterance import GENDERS, Source, Utterance

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

ADULT_AGE = 18
KIND = "demo audio"


def prepare(corpus_dir: Path, config: "CorpusConfig") -> Corpus:
    import numpy as np

    from voxage.data.voices import make_voice, speak

    demo, rate = config.data.demo, config.features.sample_rate
    are_children = config.data.age_range[1] <= ADULT_AGE or config.group_edges[-1] < ADULT_AGE
    groups = age_spans(config, (5, 14) if are_children else (ADULT_AGE, 81))
    steps_per_year = 12 if are_children else 1
    # Other settings give other file names, so that no label ever meets another run's audio.
    ending = f".{fingerprint(config.seed, groups, demo, rate)[:8]}.wav"
    for old in corpus_dir.glob("synthetic*-*.????????.wav"):
        if not old.name.endswith(ending):
            remove_own(old, KIND)
    utterances = []
    for number in range(demo.speakers or (60 if are_children else 120)):
        rng = np.random.default_rng([config.seed, number])
        gender, (low, high) = GENDERS[number % 2], groups[number // 2 % len(groups)]
        age = max(low, math.floor(rng.uniform(low, high) * steps_per_year) / steps_per_year)
        voice = make_voice(age, gender, rate, rng)
        speaker = f"synthetic{number:03d}"
        for take in range(demo.utterances):
            name = f"{speaker}-{take}"
            path = corpus_dir / (name + ending)
            samples = speak(voice, demo.seconds * rng.uniform(0.85, 1.15), rng)
            if not path.exists():
                write_own(path, wav_bytes(samples.tobytes(), rate), KIND)
            source = Source(str(path))
            utterances.append(Utterance(name, speaker, name, source, round(age, 4), gender))
    return Corpus(
        utterances,
        notes=["The voices are synthetic, so the results say nothing about accuracy on people."],
        settings=["seed", "group_edges", "data.demo", "features.sample_rate"],
        synthetic=True,
    )


def age_spans(config: "CorpusConfig", usual: tuple[float, float]) -> list[tuple[float, float]]:
    """The ages to draw from in each group, with the open-ended groups cut to the usual ages."""
    low, high = config.data.age_range
    edges = [edge for edge in config.group_edges if low < edge < high]
    youngest = max(low, 0.5, min(usual[0], [*edges, high][0] - 1))
    oldest = min(high, max(usual[1], [youngest, *edges][-1] + 1))
    return list(pairwise(map(float, [youngest, *edges, oldest])))


def wav_bytes(pcm: bytes, rate: int) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as wav:
        wav.setparams((1, 2, rate, 0, "NONE", ""))
        wav.writeframes(pcm)
    return content.getvalue()


if __name__ == "__main__":
    run_preparer(prepare, __doc__, default_dir=lambda data_root: data_root / "demo_audio")
