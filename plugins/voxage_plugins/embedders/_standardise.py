"""Putting an embedder's dimensions on one scale, from a bounded sample of the training audio."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from voxage.embed.example import Example

# No one dimension may dominate a vector, however odd the audio.
MOST_DEVIATIONS = 4.0


def spread_sample(examples: Sequence[Example], count: int) -> Iterator[Example]:
    """Yield at most `count` examples, evenly spread from the first to the last."""
    for index in np.linspace(0, len(examples) - 1, min(count, len(examples))):
        yield examples[round(index)]


def opening(example: Example, seconds: float) -> Iterator[np.ndarray]:
    """Yield an example's waveforms until they add up to `seconds`."""
    for waveform in example.audio():
        yield waveform
        seconds -= len(waveform) / example.sample_rate
        if seconds <= 0:
            return


def centre_and_scale(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and inverse deviation of each column of (n, d), leaving out NaNs.

    A column that does not vary gets a scale of 0, since nothing can be learnt from it.
    """
    known = np.ma.masked_invalid(vectors)
    centre, deviation = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    return centre, np.divide(1, deviation, out=np.zeros_like(centre), where=deviation > 1e-6)


def standardise(vectors: np.ndarray, centre: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Return clipped float32 standard scores. What could not be measured counts as average."""
    scores = np.nan_to_num((vectors - centre) * scale)
    return np.clip(scores, -MOST_DEVIATIONS, MOST_DEVIATIONS).astype(np.float32)
