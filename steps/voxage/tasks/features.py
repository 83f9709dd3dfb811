"""Extracting the features of some recordings."""

from dataclasses import dataclass
from pathlib import Path

from voxage.audio.reader import AudioFiles
from voxage.data.utterance import Source
from voxage.features.extraction import extract_sources
from voxage.features.frontend import Features
from voxage.features.settings import FeatureSettings
from voxage.features.store import write_shard
from voxage.jobs.status import report_activity

# Bounds a job's memory, however well its recordings are compressed.
SHARD_FRAMES = 1 << 19


@dataclass(frozen=True)
class FeatureTask:
    """For each recording, the key of each of its sources."""

    recordings: list[dict[Source, str]]
    settings: FeatureSettings
    folder: Path


def extract_features(task: FeatureTask) -> None:
    results: dict[str, Features | str] = {}
    frames = 0
    with AudioFiles(task.settings.sample_rate) as files:
        for keys in task.recordings:
            report_activity(f"recording {next(iter(keys)).location}")
            extracted = extract_sources(list(keys), files, task.settings)
            results |= {key: extracted[source] for source, key in keys.items()}
            frames += sum(len(each.speech) for each in extracted.values() if type(each) is Features)
            if frames >= SHARD_FRAMES or keys is task.recordings[-1]:
                write_shard(task.folder, results, task.settings)
                results, frames = {}, 0
