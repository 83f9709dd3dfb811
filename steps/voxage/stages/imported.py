"""import_vectors.py: vectors from another tool, stored as extract_vectors.py would store them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from voxage.base.blocks import row_blocks
from voxage.base.console import say
from voxage.base.errors import VoxageError, listing
from voxage.base.fingerprint import bytes_digest, fingerprint
from voxage.base.records import write_artifact
from voxage.data.utterance import Utterance
from voxage.data.vector_files import read_vector_file
from voxage.embed.embeddings import Embeddings
from voxage.embed.extractor import Extractor
from voxage.embed.store import WHOLE, Segmentation, VectorTable, write_shard
from voxage.features.settings import FeatureSettings
from voxage.stages.dataset import Dataset
from voxage.stages.index import Variants, write_index
from voxage.stages.output import Output
from voxage.stages.vectors import shard_outputs

LABEL = "imported"
SHOWN = 10


@dataclass(frozen=True)
class ImportedVectors:
    """One vector (d,) for each example of a data directory that has any."""

    by_example: dict[str, np.ndarray]

    @classmethod
    def read(cls, path: Path, dataset: Dataset) -> "ImportedVectors":
        """An example's vector is the mean of its utterances', or else the one under its own id."""
        stored, found, missing = read_vector_file(path), {}, []
        for name, utterances in dataset.examples.items():
            if keys := _keys(name, utterances, stored):
                parts = [stored[key] for key in keys]
                found[name] = np.mean(parts, axis=0) if parts[1:] else parts[0]
            if keys != [name]:
                missing += [each.id for each in utterances if each.id not in stored]
        if not found:
            raise VoxageError(
                f"No id in {path}, such as '{next(iter(stored))}', is an utterance or a "
                f"{dataset.settings.example} of {dataset.path}, such as '{missing[0]}'."
            )
        if missing and not dataset.settings.skip_bad_recordings:
            heading = (
                f"{path} has no vector for {len(missing)} utterances of {dataset.path}, such as:"
            )
            fix = "Add them, or leave them out with --set data.skip_bad_recordings=true."
            raise VoxageError(listing(heading, missing[:SHOWN], fix))
        _refuse_copies(path, stored, found, dataset)
        return cls(found)

    def write(self, variants: Variants, dataset: Dataset, embedders: Path, root: Path) -> None:
        """`embedders` gets a file that stands for the tool which made the vectors."""
        names = [name for name in dataset.examples if name in self.by_example]
        dimension = len(self.by_example[names[0]])
        about = {"plugin": LABEL, "dimension": dimension}
        blocks = [names[rows] for rows in row_blocks(len(names), dimension)]
        embedder = Output(embedders / f"{LABEL}.h5", fingerprint(about), about)
        if embedder.is_pending():
            write_artifact(Extractor(FeatureSettings(), None, "", None, np.nan), *embedder)
        settings = {
            "audio": dataset.audio_fingerprint,
            "segmentation": asdict(Segmentation(False, (), 0)),
            "shards": len(blocks),
            "skipped": len(dataset.examples) - len(names),
            "embedder": embedder.fingerprint,
            "embedder_file": embedder.path.name,
            "vectors": fingerprint({name: _digest(self.by_example[name]) for name in names}),
        }
        for block, shard in zip(blocks, shard_outputs(root / LABEL, settings), strict=True):
            if shard.is_pending():
                vectors = np.stack([self.by_example[name] for name in block])
                unknown = np.full(len(block), np.nan)
                table = VectorTable(block, block, Embeddings([vectors], unknown, unknown))
                write_shard({WHOLE: table}, *shard)
        write_index(root, variants, ["data"], {name: {LABEL: LABEL} for name in variants})
        say(f"{root}: {len(names)} vectors of {dimension} values")


def _refuse_copies(
    path: Path, stored: Mapping[str, np.ndarray], found: Mapping[str, np.ndarray], dataset: Dataset
) -> None:
    """With no audio to compare, equal vectors are the sign of one recording under two names."""
    speakers: dict[str, set[str]] = defaultdict(set)
    for name, speaker in zip(found, dataset.labels(list(found)).speakers.tolist(), strict=True):
        for key in _keys(name, dataset.examples[name], stored):
            speakers[_digest(stored[key])].add(speaker)
    if shared := sorted({", ".join(sorted(each)) for each in speakers.values() if len(each) > 1}):
        heading = f"{path} gives these speakers the same vector, so it would be tested on itself:"
        raise VoxageError(listing(heading, shared[:SHOWN], "Give one person one speaker id."))


def _digest(vector: np.ndarray) -> str:
    return bytes_digest(vector.tobytes())


def _keys(
    name: str, utterances: Sequence[Utterance], stored: Mapping[str, np.ndarray]
) -> list[str]:
    return [each.id for each in utterances if each.id in stored] or [name] * (name in stored)
