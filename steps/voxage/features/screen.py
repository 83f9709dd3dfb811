"""Tell audio that holds no usable speech."""

from voxage.features.frontend import Features
from voxage.features.settings import FeatureSettings


def speech_problem(features: Features, settings: FeatureSettings) -> str | None:
    """Return a short note on why the audio cannot be scored, or None if it can."""
    return None if features.speech.any() else "the audio is silent"
