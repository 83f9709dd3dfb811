"""Stage 2: features for all the audio that has none yet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from voxage.base.console import say
from voxage.data.utterance import Source
from voxage.features.store import Entry, file_stamps, read_index
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.stages.dataset import Dataset, refuse_bad_recordings
from voxage.stages.plan import Plan
from voxage.tasks.features import FeatureTask, extract_features

# A task is the work that a kill can lose, and the grain at which jobs are balanced.
LEAST_TASKS = 16
MOST_TASK_BYTES = 1 << 27
# What opening a file costs, in bytes of audio.
RECORDING_OVERHEAD = 1 << 15

Recording = dict[Source, str]


def make_features(plan: Plan, datasets: Sequence[Dataset], root: Path, launch: Launch) -> None:
    keys = {source: key for dataset in datasets for source, key in dataset.keys.items()}
    tasks, costs = [], []
    for name, settings in plan.front_ends.items():
        missing = _missing_recordings(keys, read_index(root / name))
        say(f"{root / name}: {len(missing) or 'no'} recordings to extract")
        for recordings, cost in _batches(missing, max(LEAST_TASKS, 4 * launch.nj)):
            tasks.append(FeatureTask(recordings, settings, root / name))
            costs.append(cost)
    run_tasks(extract_features, tasks, name="make_mfcc", launch=launch, costs=costs)

    problems: dict[str, None] = {}
    for name in plan.front_ends:
        index = read_index(root / name)
        for dataset in datasets:
            problems |= dict.fromkeys(dataset.joined_to(index, root / name).problems)
    refuse_bad_recordings(problems, plan.config.data)
    for problem in problems:
        say(f"Skipped {problem}")


def _missing_recordings(keys: Mapping[Source, str], index: Mapping[str, Entry]) -> list[Recording]:
    """Bad recordings are tried again, in case a permission or a command has been put right."""
    recordings: dict[str, Recording] = defaultdict(dict)
    for source, key in keys.items():
        recordings[source.location][source] = key
    return [
        dict(sorted(sources.items(), key=lambda item: (item[0].channel or 0, item[0].start)))
        for sources in recordings.values()
        if any(key not in index or index[key].problem for key in sources.values())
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
