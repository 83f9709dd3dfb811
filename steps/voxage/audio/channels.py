"""Which channel of a recording holds its one voice."""

from collections.abc import Iterable

import numpy as np

from voxage.audio.errors import AudioError

LOUDNESS_SECONDS = 0.05
MIN_AGREEMENT = 0.9
SILENT_DECIBELS = 30
# The loudness of speech varies by about as much as its mean, and that of hiss or hum hardly at all.
STEADY_VARIATION, STEADY_DECIBELS = 0.4, 20


def voice_channel(blocks: Iterable[np.ndarray], rate: int) -> int:
    """Return the loudest live channel of (n, channels) blocks, if no other has a different voice.

    Microphones on one speaker get loud and soft together, whatever their delay or polarity, while
    the sides of a call take turns. So every channel's loudness contour must point the same way as
    the loudest one's, unless it is dead: near silent, or steady. Channels are never mixed.
    """
    count, sums, products = 0, np.zeros(1), np.zeros((1, 1))
    for block in blocks:
        width = min(len(block), max(1, round(LOUDNESS_SECONDS * rate)))
        by_channel = np.ascontiguousarray(block[: len(block) // width * width].T)
        loudness = by_channel.reshape(len(by_channel), -1, width).std(axis=2).astype(float)
        count += loudness.shape[1]
        sums, products = sums + loudness.sum(axis=1), products + loudness @ loudness.T
    means, products = sums / count, products / count
    covariances = products - np.outer(means, means)
    energy, variance = products.diagonal(), covariances.diagonal()

    is_steady = variance < (STEADY_VARIATION * means) ** 2
    is_steady &= variance < variance.max() * 10 ** (-STEADY_DECIBELS / 10)
    loudest = int(np.where(is_steady, -1, energy).argmax())
    is_silent = energy <= energy[loudest] * 10 ** (-SILENT_DECIBELS / 10)
    # The correlation still sees the voice in a channel where it lies over hiss.
    agrees = _agree(products, loudest) | _agree(covariances, loudest)
    if not np.all(is_steady | is_silent | agrees):
        raise AudioError(
            "its channels carry different speech, as the sides of a call do; "
            "name the speaker's channel (A or B in a table's 'channel' column, or with --channel)"
        )
    return loudest


def _agree(products: np.ndarray, channel: int) -> np.ndarray:
    squares = np.abs(products.diagonal())
    return products[channel] >= MIN_AGREEMENT * np.sqrt(squares * squares[channel])
