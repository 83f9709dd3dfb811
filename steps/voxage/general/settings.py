"""The `general` section of the configuration, and the general model's front end."""

from voxage.base.settings import Settings
from voxage.features.settings import FeatureSettings

# Every recording is heard in the band of a telephone, so that 8 kHz audio gets the same ages as
# wideband audio, and the band above 4 kHz cannot give away the corpus.
FRONT_END = FeatureSettings(sample_rate=8000)


class GeneralSettings(Settings):
    """`encoder` is a Whisper on Hugging Face at the commit `revision`, or `untrained`."""

    encoder: str = "openai/whisper-small"
    revision: str = "973afd24965f72e36ca33b3055d56a652f456b4d"
