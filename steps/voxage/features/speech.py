"""Speech detection from frame energies. Every threshold is relative, so gain has no effect."""

from typing import NamedTuple

import numpy as np

from voxage.features.settings import FeatureSettings

# Far below one step of a 24-bit sample, on the scale of 16-bit ones.
DIGITAL_SILENCE = 1e-6
# Frames that may be louder than the speech, such as clicks: a share, and a least number.
OUTLIER_SHARE, OUTLIER_FRAMES = 0.02, 5
BACKGROUND_SHARE, ACTIVE_DB = 0.05, 10.0
MARGIN_OVER_BACKGROUND_DB = 5.0
# Without pauses the quietest frames are speech too, so the background may not claim this range.
ALWAYS_SPEECH_DB = 15.0


class Levels(NamedTuple):
    """Typical energies of a recording's loud frames and of its quiet ones."""

    loud: float
    background: float


def measure_levels(energies: np.ndarray) -> Levels | None:
    """Return the levels of (T,) frame energies, or None if all of them are digital silence."""
    audible = np.sort(energies[energies > DIGITAL_SILENCE])
    if len(audible) == 0:
        return None
    background = float(audible[int(BACKGROUND_SHARE * len(audible))])
    # Only frames above the background count, so the length of the pauses does not matter.
    active = len(audible) - audible.searchsorted(np.float32(background * _ratio(ACTIVE_DB)))
    outliers = min(max(int(OUTLIER_SHARE * active), OUTLIER_FRAMES), len(audible) // 2)
    return Levels(float(audible[-1 - outliers]), background)


def mark_speech(
    energies: np.ndarray, levels: Levels | None, settings: FeatureSettings
) -> np.ndarray:
    """Return (T,) bool: the frames near the loud level and clear of the background."""
    if levels is None or settings.speech_detection == "none":
        return energies > DIGITAL_SILENCE
    over_background = min(
        levels.background * _ratio(MARGIN_OVER_BACKGROUND_DB),
        levels.loud / _ratio(ALWAYS_SPEECH_DB),
    )
    near_loud = levels.loud / _ratio(settings.speech_range_db)
    return energies > max(near_loud, over_background, DIGITAL_SILENCE)


def _ratio(decibels: float) -> float:
    return 10 ** (decibels / 10)
