"""make_mfcc.py: features for all the audio that has none yet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from voxage.audio.reader import AudioFiles
from voxage.base.console import say
from voxage.base.dry_run import DRY_RUN, before_work
from voxage.base.hdf5 import set_aside_if_damaged
from voxage.data.utterance import Source
from voxage.features.extraction import extract_sources
from voxage.features.frontend import Features
from voxage.features.settings import FeatureSettings
from voxage.features.store import Entry, file_stamps, front_end_name, read_index, write_shard
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.jobs.status import report_activity
from voxage.stages.dataset import Dataset, refuse_bad_recordings
from voxage.stages.index import Variants, write_index

# A task is the work that a kill can lose, and the grain at which jobs are balanced.
LEAST_TASKS = 16
MOST_TASK_BYTES = 1 << 27
# What opening a file costs, in bytes of audio.
RECORDING_OVERHEAD = 1 << 15

# Bounds a job's memory, however well its recordings are compressed.
SHARD_FRAMES = 1 << 18

# The key of each of a recording's sources.
Recording = dict[Source, str]


@dataclass(frozen=True)
class FeatureTask:
    recordings: list[Recording]
    settings: FeatureSettings
    folder: Path


def make_features(
    variants: Variants, datasets: Sequence[Dataset], root: Path, launch: Launch
) -> None:
    files = {name: {"features": front_end_name(v.config.features)} for name, v in variants.items()}
    front_ends = {root / files[name]["features"]: v.config.features for name, v in variants.items()}
    keys = {source: key for dataset in datasets for source, key in dataset.keys.items()}
    tasks, costs = [], []
    for folder, settings in front_ends.items():
        for shard in folder.glob("*.h5"):
            set_aside_if_damaged(shard)
        missing = _missing_recordings(keys, read_index(folder))
        if missing:
            before_work(f"{folder} lacks the features of {next(iter(missing[0])).location}")
        say(f"{folder}: {len(missing) or 'no'} recordings to extract")
        for recordings, cost in _batches(missing, max(LEAST_TASKS, 4 * launch.nj)):
            tasks.append(FeatureTask(recordings, settings, folder))
            costs.append(cost)
    run_tasks(extract_features, tasks, name="make_mfcc", launch=launch, costs=costs)

    problems: dict[str, None] = {}
    for folder in front_ends:
        index = read_index(folder)
        for dataset in datasets:
            problems |= dict.fromkeys(dataset.joined_to(index, folder).problems)
    refuse_bad_recordings(problems, datasets[0].settings)
    for problem in problems:
        say(f"Skipped {problem}")
    write_index(root, variants, ["features"], files)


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


def _missing_recordings(keys: Mapping[Source, str], index: Mapping[str, Entry]) -> list[Recording]:
    """Bad recordings are tried again, in case a permission or a command has been put right."""
    recordings: dict[str, Recording] = defaultdict(dict)
    for source, key in keys.items():
        recordings[source.location][source] = key
    return [
        dict(sorted(sources.items(), key=lambda item: (item[0].channel or 0, item[0].start)))
        for sources in recordings.values()
        if any(
            key not in index or (index[key].problem and not DRY_RUN.get())
            for key in sources.values()
        )
    ]


def _batches(recordings: list[Recording], least: int) -> Iterator[tuple[list[Recording], int]]:
    sizes = [
        RECORDING_OVERHEAD + sum(size for size, _ in file_stamps(next(iter(recording))))
        for recording in recordings
    ]
    limit = min(sum(sizes) / least, MOST_TASK_BYTES)
    batch: list[Recording] = []
    cost = 0
    for recording, size in zip(recordings, sizes, strict=True):
        batch.append(recording)
        cost += size
        if cost >= limit or recording is recordings[-1]:
            yield batch, cost
            batch, cost = [], 0
