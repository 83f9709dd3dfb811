"""extract_windows.py: window vectors for all the audio that has none yet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np

from voxage.audio.reader import AudioFiles
from voxage.audio.source import Source
from voxage.base.console import say
from voxage.base.fingerprint import fingerprint
from voxage.base.hdf5 import set_aside_if_damaged
from voxage.base.records import read_artifact, write_artifact
from voxage.embed.segments import Segment
from voxage.features.extraction import extract_sources
from voxage.general.settings import FRONT_END, GeneralSettings
from voxage.general.store import Encoded, read_counts, write_shard
from voxage.general.window_encoder import LAYERS, WindowEncoder
from voxage.general.windows import cut_windows, spread_windows
from voxage.jobs.launch import Launch
from voxage.jobs.run import run_tasks
from voxage.jobs.status import report_activity
from voxage.stages.dataset import Dataset
from voxage.stages.output import Output, existing

STEP, ENCODER_FILE = "extract_windows.py", "encoder.h5"
# A task is the work that a kill can lose, and a shard is what training holds in memory.
TASK_UTTERANCES = 500


@dataclass(frozen=True)
class WindowTask:
    keys: dict[Source, str]
    encoder: WindowEncoder
    folder: Path


def extract_windows(
    datasets: Sequence[Dataset], settings: GeneralSettings, root: Path, launch: Launch
) -> None:
    output = Output(root / ENCODER_FILE, fingerprint(settings, LAYERS), settings.model_dump())
    if output.is_pending():
        write_artifact(WindowEncoder.of(settings), *output)
    encoder, folder = open_windows(root)

    for shard in folder.glob("*.h5"):
        set_aside_if_damaged(shard)
    keys = {source: key for dataset in datasets for source, key in dataset.keys.items()}
    done = read_counts(folder)
    missing = {source: key for source, key in keys.items() if key not in done}
    say(f"{folder}: {len(missing) or 'no'} utterances to encode")
    size = min(TASK_UTTERANCES, len(missing) // launch.nj + 1)
    tasks = [WindowTask(batch, encoder, folder) for batch in _batches(missing, size)]
    run_tasks(encode_utterances, tasks, name="extract_windows", launch=launch)

    counts = read_counts(folder) if tasks else done
    if unusable := sum(not counts[key] for key in keys.values()):
        say(f"{unusable} of {len(keys)} utterances are unusable. {launch.log_dir} has the causes.")


def open_windows(root: Path) -> tuple[WindowEncoder, Path]:
    """The encoder that `root` was last made with, and the folder of its shards."""
    encoder = read_artifact(existing(root / ENCODER_FILE, STEP).path, WindowEncoder)
    return encoder, root / fingerprint(encoder.checksum, encoder.layers)[:8]


def encode_utterances(task: WindowTask) -> None:
    results: dict[str, Encoded | None] = {}
    with AudioFiles(FRONT_END.sample_rate) as files:
        for location, sources in groupby(task.keys, lambda source: source.location):
            report_activity(f"recording {location}")
            for source, features in extract_sources(list(sources), files, FRONT_END).items():
                results[task.keys[source]] = None
                if isinstance(features, str):
                    say(f"Skipped {location}: {features}")
                    continue
                segment = Segment(location, features, files.reader(source))
                if windows := spread_windows(cut_windows([segment], FRONT_END), FRONT_END):
                    seconds = np.array([window.speech_seconds(FRONT_END) for window in windows])
                    vectors = task.encoder.encode(windows)
                    results[task.keys[source]] = Encoded(vectors, seconds)
    write_shard(task.folder, results)


def _batches(keys: Mapping[Source, str], size: int) -> list[dict[Source, str]]:
    """A recording's sources stay in order, so that it is seldom decoded twice."""
    ordered = sorted(keys, key=lambda each: (each.degradation != "", each.location, each.start))
    return [
        {source: keys[source] for source in ordered[start : start + size]}
        for start in range(0, len(ordered), size)
    ]
