"""Mean and variance normalisation of speech frames."""

import numpy as np

from voxage.features.settings import FeatureSettings

# Below this, a column's variation is rounding error, which must not be blown up.
LEAST_DEVIATION = 1e-3


def normalise(speech_frames: np.ndarray, settings: FeatureSettings) -> np.ndarray:
    """Return a normalised float32 copy of one speaker's (T, D) frames from one recording.

    Gain only shifts the energy term, so removing that mean is enough to undo it. Removing all the
    means also undoes the channel, at the price of the speaker's long-term spectrum.
    """
    frames = np.array(speech_frames, np.float32)
    if len(frames) == 0:
        return frames
    if settings.mean_normalisation != "none":
        everything = settings.mean_normalisation == "all"
        centred = frames if everything else frames[:, settings.energy_column]
        centred -= centred.mean(axis=0, dtype=np.float64).astype(np.float32)
    if settings.variance_normalisation:
        frames /= np.maximum(frames.std(axis=0, dtype=np.float64), LEAST_DEVIATION)
    return frames
