"""Cutting speech into the short windows that the general model hears, one at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from voxage.embed.segments import Segment
from voxage.features.frontend import Features
from voxage.features.settings import FeatureSettings

# About the length of the training utterances, so that a window's length says nothing of its corpus.
WINDOW_SECONDS = 3.0
MOST_WINDOWS = 20
MARGIN_SECONDS = 0.1  # Kept on both sides of speech. The rest of a pause is cut out.
SHORTEST_SECONDS = 0.4
LONGEST_READ_SECONDS = 60


@dataclass(frozen=True, eq=False)
class Window:
    """The `frames` (n,) of `part` that are heard together."""

    part: Segment
    frames: np.ndarray

    def span(self, settings: FeatureSettings) -> tuple[float, float]:
        """The start and the end, in seconds from the start of the utterance."""
        first = self.part.first_frame
        start, end = first + int(self.frames[0]), first + int(self.frames[-1]) + 1
        return start * settings.frame_shift, end * settings.frame_shift

    def segment(self) -> Segment:
        """The window with its pauses."""
        start, stop = int(self.frames[0]), int(self.frames[-1]) + 1
        features = Features(
            self.part.features.frames[start:stop], self.part.features.speech[start:stop]
        )
        return replace(self.part, features=features, first_frame=self.part.first_frame + start)

    def speech_seconds(self, settings: FeatureSettings) -> float:
        return np.count_nonzero(self.part.features.speech[self.frames]) * settings.frame_shift


def cut_windows(
    segments: Sequence[Segment], settings: FeatureSettings, at_pauses: bool = False
) -> list[Window]:
    """All the windows, in order. No audio is read.

    They are of equal lengths, unless they end `at_pauses`, so that few hold two speakers' turns.
    """
    shift = settings.frame_shift
    reach = round(MARGIN_SECONDS / shift)
    windows = []
    for segment in segments:
        for part in segment.split(math.ceil(len(segment) * shift / LONGEST_READ_SECONDS)):
            if not part.features.speech.any():
                continue
            near_speech = np.convolve(part.features.speech, np.ones(2 * reach + 1))[reach:-reach]
            kept = np.flatnonzero(near_speech)
            count = max(round(len(kept) * shift / WINDOW_SECONDS), 1)
            cuts = _pauses(kept, shift) if at_pauses else count
            windows += [Window(part, frames) for frames in np.array_split(kept, cuts)]
    return [each for each in windows if len(each.frames) * shift >= SHORTEST_SECONDS] or windows


def _pauses(kept: np.ndarray, shift: float) -> list[int]:
    """Where to cut: at the longest pause that leaves a window of about the right length."""
    shortest, usual, longest = (round(share * WINDOW_SECONDS / shift) for share in (0.4, 1, 1.5))
    gaps, cuts = np.diff(kept, prepend=kept[0]), [0]
    while len(kept) - cuts[-1] > usual:
        ends = np.arange(cuts[-1] + shortest, min(cuts[-1] + longest, len(kept) - shortest))
        merits = gaps[ends] - np.abs(ends - cuts[-1] - usual) / longest
        if len(kept) - cuts[-1] <= longest and merits.max() <= 1:
            break
        cuts.append(int(ends[merits.argmax()]))
    return cuts[1:]


def spread_windows(windows: Sequence[Window], settings: FeatureSettings) -> list[Window]:
    """About a minute's worth, from first to last. Scraps such as 'yes' are the first to go."""
    whole = [
        each for each in windows if len(each.frames) * settings.frame_shift > WINDOW_SECONDS / 2
    ]
    choices = whole if len(whole) >= MOST_WINDOWS else windows
    count = min(MOST_WINDOWS, len(choices))
    return [choices[len(choices) * (2 * index + 1) // (2 * count)] for index in range(count)]


def waveforms(windows: Sequence[Window], settings: FeatureSettings) -> Iterator[np.ndarray]:
    shift = settings.shift_samples
    for _, group in groupby(windows, lambda window: id(window.part)):
        neighbours = list(group)
        samples = neighbours[0].part.waveform(settings)
        samples = np.pad(samples, (0, max(0, len(neighbours[0].part) * shift - len(samples))))
        rows = samples[: len(samples) // shift * shift].reshape(-1, shift)
        for window in neighbours:
            yield rows[window.frames].ravel()
