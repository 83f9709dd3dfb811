"""Generated vectors with a known direction of age."""

import numpy as np

from voxage.backend.labels import Labels
from voxage.embed.embeddings import Embeddings


def generated(count, dimension, seed=0, signal=1.0, per_speaker=1, speech_seconds=20.0):
    """Adults of both genders. Column 0 follows age, and column 1 gender."""
    rng = np.random.default_rng(seed)
    speakers = np.arange(count) // per_speaker
    ages = rng.integers(18, 81, count)[speakers].astype(float)
    genders = np.array(["f", "m"])[speakers % 2]
    vectors = rng.standard_normal((count, dimension), dtype=np.float32)
    vectors[:, 0] += signal * (ages - 49) / 6
    vectors[:, 1] += 8 * (genders == "m")
    embedded = Embeddings([vectors], np.full(count, speech_seconds), rng.standard_normal(count))
    return embedded, Labels(ages, np.char.add(f"s{seed}-", speakers.astype(str)), genders)
