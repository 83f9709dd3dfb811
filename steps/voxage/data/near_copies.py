"""Finding recordings that are copies of others, though re-encoded, resampled or changed in gain.

The ripple in the spectrum of a few seconds of sound is as good as random, even between two takes
of one sentence. Gain, filters, codecs and a short delay leave most of it as it is.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from voxage.audio.source import Source, split_offset
from voxage.data.utterance import Utterance

RATE = 8000
PIECE_SECONDS = 3
MOST_PIECES = 9
# 512 bands of 2 Hz, where speech is strong and a telephone passes it.
BAND_HZ, LOWEST_HZ, BANDS = 2, 300, 512
NEIGHBOURS = 8
# The correlation of two ripples. For unrelated recordings it is 0, with a deviation of 0.05.
ALIKE = 0.55
# How many files to listen to, at about a millisecond each; more if that gives every speaker one.
# A file that has to be decoded whole counts for more, by its size.
BUDGET, BUDGET_FOR_ONE_EACH = 1000, 5000
BYTES_PER_FILE = 1 << 16


def with_copies_traced(
    utterances: Sequence[Utterance], pairs: Iterable[tuple[Utterance, Utterance]] | None = None
) -> list[Utterance]:
    """Name the original of each copy of another speaker's audio, as utt2uniq does."""
    pairs = near_copies(utterances) if pairs is None else pairs
    originals = {copy.id: first.id for first, copy in pairs}
    return [replace(u, original=originals[u.id]) if u.id in originals else u for u in utterances]


def near_copies(utterances: Sequence[Utterance]) -> Iterator[tuple[Utterance, Utterance]]:
    """Yield each copy after the utterance, of another speaker and file, that it matches."""
    heard = [(u, ripple) for u in _sample(utterances) for ripple in _ripples(u.source, 1)]
    starts = np.array([ripple for _, ripple in heard]).reshape(-1, BANDS)
    speakers = np.array([u.speaker for u, _ in heard])
    for place, likeness in enumerate(starts @ starts.T):
        alike = np.flatnonzero(likeness[:place] > ALIKE)
        if len(alike := alike[speakers[alike] != speakers[place]]):
            first, copy = heard[alike[likeness[alike].argmax()]][0], heard[place][0]
            if first.source.location != copy.source.location and _agree(first.source, copy.source):
                yield first, copy


def _agree(one: Source, other: Source) -> bool:
    """The rest has to match too, since recordings may start with the same prompt."""
    pieces = zip(_ripples(one, MOST_PIECES), _ripples(other, MOST_PIECES), strict=False)
    return bool(np.mean([a @ b > ALIKE for a, b in pieces]) > 2 / 3)


def _sample(utterances: Sequence[Utterance]) -> list[Utterance]:
    """Everyone's first utterance, then everyone's second, for as long as the budget lasts."""
    by_speaker = defaultdict(list)
    for u in sorted(utterances, key=lambda u: u.id):
        if not (u.original or u.source.is_command or u.source.degradation):
            by_speaker[u.speaker].append(u)
    sample: list[Utterance] = []
    spent = 0
    for turn in zip_longest(*by_speaker.values()):
        for u in filter(None, turn):
            if (spent := spent + _cost(u.source)) > (BUDGET if sample else BUDGET_FOR_ONE_EACH):
                return sorted(sample, key=lambda u: u.id)
        sample += filter(None, turn)
    return sorted(sample, key=lambda u: u.id)


def _cost(source: Source) -> int:
    path, offset = split_offset(source.location)
    if offset is None and not path.lower().endswith((".wav", ".flac")):
        with suppress(OSError, ValueError):
            return 1 + os.stat(path).st_size // BYTES_PER_FILE  # noqa: PTH116
    return 1


def _ripples(source: Source, pieces: int) -> list[np.ndarray]:
    """A unit vector (BANDS,) for each of the first pieces. Unreadable audio has none."""
    from voxage.audio.recording import AudioError, Recording

    try:
        with Recording(source.location) as recording:
            end = min(source.end or recording.seconds, source.start + pieces * PIECE_SECONDS)
            blocks = recording.blocks(replace(source, end=end), RATE, as_is=True)
            samples = np.concatenate([np.empty(0, np.float32), *blocks])
    except AudioError:
        return []
    size = PIECE_SECONDS * RATE
    # A short last piece is mostly silence, which codecs do not keep.
    starts = range(0, max(len(samples) - size // 2, len(samples) >= RATE // 2), size)
    return [_ripple(samples[start:][:size]) for start in starts]


def _ripple(samples: np.ndarray) -> np.ndarray:
    """Whether each band is above its neighbours. Only the sign counts, so a hum weighs little."""
    # Without a fade, the ends of a steady sound would give every recording of it the same ripple.
    place = np.arange(len(samples), dtype=np.float32)
    fade = np.minimum(1, np.minimum(place, place[::-1]) / (RATE / 10))
    spectrum = np.fft.rfft(samples * fade, PIECE_SECONDS * RATE)[LOWEST_HZ * PIECE_SECONDS :]
    power = np.abs(spectrum[: BANDS * BAND_HZ * PIECE_SECONDS]) ** 2
    bands = power.reshape(-1, NEIGHBOURS, BAND_HZ * PIECE_SECONDS).sum(axis=2)
    middles = np.sort(bands)[:, NEIGHBOURS // 2 - 1 : NEIGHBOURS // 2 + 1].mean(axis=1)
    return np.sign(bands - middles[:, None]).ravel() / np.float32(BANDS**0.5)
