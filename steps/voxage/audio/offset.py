"""Removing a DC offset, which a front end without `remove_dc` would take for a low sound."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

OPENING_SECONDS = 30
# The mean of a sound recording stays below this share of its deviation. It is left as it is, so
# that its features remain those of Kaldi and HTK, and a trained model's ages remain the same.
LEAST_OFFSET = 0.03
DIGITAL_SILENCE_SECONDS = 0.02


def without_offset(blocks: Iterable[np.ndarray], rate: int) -> Iterator[np.ndarray]:
    """Yield the (n,) float32 blocks, less the offset that their opening shows."""
    blocks, held, wanted = iter(blocks), [], OPENING_SECONDS * rate
    for block in blocks:
        held.append(block)
        if sum(map(len, held)) >= wanted:
            break
    if not held:
        return
    opening = (held[0] if len(held) == 1 else np.concatenate(held))[:wanted]
    if not _has_offset(opening):
        yield from chain(held, blocks)
        return
    # An editor's silence has no offset, and silence that has one must become exactly zero again.
    sound = opening[~_is_constant(opening, rate)]
    offset = np.float32(sound.mean(dtype=float) if len(sound) else 0)
    for block in chain(held, blocks):
        yield np.where(_is_constant(block, rate), 0, block - offset)


def _has_offset(samples: np.ndarray) -> bool:
    count = max(len(samples), 1)
    mean, power = float(np.einsum("i->", samples)) / count, float(samples @ samples) / count
    return mean**2 > LEAST_OFFSET**2 * (power - mean**2)


def _is_constant(samples: np.ndarray, rate: int) -> np.ndarray:
    changes = np.flatnonzero(samples[1:] != samples[:-1]) + 1
    runs = np.diff(changes, prepend=0, append=len(samples))
    return np.repeat(runs >= DIGITAL_SILENCE_SECONDS * rate, runs)
