"""Cross-validation folds that keep each speaker whole and span the ages."""

import numpy as np


def speaker_folds(ages: np.ndarray, speakers: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The fold (n,) of each example, with all of a speaker's examples in the same one.

    Speakers are lined up by age, and each run of `count` is dealt to the folds in a random order.
    Neighbours in the line never share a fold, so an age group of two speakers has one of them in
    training whichever fold is held out. With two folds that would leave nothing to draw, so there
    it holds only for the youngest two, the oldest two, and neighbours of the same age.
    """
    random = np.random.default_rng(seed)
    names, speaker_of = np.unique(speakers, return_inverse=True)
    # Unlike the mean, a speaker's youngest age is the same with and without copies of examples.
    youngest = np.full(len(names), np.inf)
    np.minimum.at(youngest, speaker_of, ages)
    line = np.lexsort((random.random(len(youngest)), youngest))

    folds = np.empty(len(line), dtype=int)
    for start in range(0, len(line), count):
        run, before = line[start : start + count], line[start - 1]
        hand = random.permutation(min(count, len(line)))
        are_parted = count > 2 or len(run) == 1 or youngest[before] == youngest[run[0]]
        if start and are_parted and hand[0] == folds[before]:
            hand = np.roll(hand, 1)
        folds[run] = hand[: len(run)]
    return folds[speaker_of]
