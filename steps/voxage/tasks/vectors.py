"""Extractor some examples, whole and in parts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from voxage.base.records import read_artifact
from voxage.embed.embeddings import Embeddings
from voxage.embed.extractor import Extractor, embed
from voxage.embed.segments import Segment, crops
from voxage.embed.store import UTTERANCES, WHOLE, Rows, Views, crop_view, write_shard
from voxage.features.settings import FeatureSettings
from voxage.jobs.status import report_activity
from voxage.tasks.clips import Clip, ClipReader
from voxage.tasks.output import Output


@dataclass(frozen=True)
class VectorTask:
    """`outputs` is keyed by embedder file. Embedders with one UBM share its statistics."""

    examples: dict[str, list[Clip]]
    views: Views
    outputs: dict[Path, Output]


def extract_vectors(task: VectorTask) -> None:
    embeddings = [_embedding(path) for path in task.outputs]
    settings = embeddings[0].features
    found: dict[str, list[tuple[str, str, list[Embeddings]]]] = {v: [] for v in task.views.names}
    with ClipReader(settings.sample_rate) as reader:
        for example, clips in task.examples.items():
            report_activity(f"example {example} ({clips[0].source.location})")
            for view, name, speech in _views(example, clips, reader, task.views, settings):
                found[view].append((name, example, embed(embeddings, speech)))

    for index, output in enumerate(task.outputs.values()):
        views = {
            view: Rows(
                [name for name, _, _ in rows],
                [example for _, example, _ in rows],
                Embeddings.stacked([embedded[index] for _, _, embedded in rows]),
            )
            for view, rows in found.items()
        }
        write_shard(views, *output)


@lru_cache
def _embedding(path: Path) -> Extractor:
    return read_artifact(path, Extractor)


def _views(
    example: str, clips: list[Clip], reader: ClipReader, views: Views, settings: FeatureSettings
) -> Iterator[tuple[str, str, Sequence[Segment]]]:
    segments = reader.segments(clips)
    yield WHOLE, example, segments
    if views.utterances:
        for clip, segment in zip(clips, segments, strict=True):
            yield UTTERANCES, clip.id, [segment]
    for seconds in views.crop_seconds:
        for crop in crops(segments, seconds, views.crops_per_example, settings):
            yield crop_view(seconds), example, crop
