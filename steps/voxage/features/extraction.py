"""From recordings to screened features, in the same way for training and for prediction."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from voxage.audio.degradation import Degradation
from voxage.audio.reader import AudioFiles
from voxage.audio.recording import AudioError
from voxage.audio.source import Source
from voxage.features.frontend import Features, extract
from voxage.features.screen import speech_problem
from voxage.features.settings import FeatureSettings


def extract_sources(
    sources: Sequence[Source], files: AudioFiles, settings: FeatureSettings
) -> dict[Source, Features | str]:
    """Each source's features, or what is wrong with it.

    The segments of one side of a recording are screened together, since a short one may rightly
    hold nothing but a breath.
    """
    found: dict[Source, Features | str] = {}
    sides: dict[tuple[str, int | None, str], dict[Source, Features]] = defaultdict(dict)
    for source in sources:
        try:
            features = extract(files.blocks(source), settings)
            sides[source.location, source.channel, source.degradation][source] = features
        except AudioError as error:
            found[source] = str(error)
    for (*_, degradation), segments in sides.items():
        narrowband = bool(degradation) and Degradation.parse(degradation).is_narrowband
        problem = speech_problem(_joined(list(segments.values())), settings, narrowband)
        found |= dict.fromkeys(segments, problem) if problem else segments
    return found


def _joined(segments: Sequence[Features]) -> Features:
    if len(segments) == 1:
        return segments[0]
    frames = np.concatenate([segment.frames for segment in segments])
    return Features(frames, np.concatenate([segment.speech for segment in segments]))
