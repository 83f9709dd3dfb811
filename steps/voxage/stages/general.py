"""train_general.py: the general model, from stored window vectors."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from voxage.base.console import say
from voxage.base.dry_run import StaleError
from voxage.base.errors import VoxageError
from voxage.base.fingerprint import fingerprint
from voxage.base.hdf5 import create_artifact
from voxage.base.records import write_record
from voxage.data.corpus_info import info_of
from voxage.data.groups import AgeGroups
from voxage.data.utterance import Utterance
from voxage.general.calibration import AGES, Calibration
from voxage.general.labels import FOLDS, WindowLabels
from voxage.general.model import GeneralModel
from voxage.general.scores import FIRST_ADULT, FIRST_TEEN, fit_scorer
from voxage.general.store import read_counts, read_shards
from voxage.general.voices import VOICE_LAYER, fit_voice_space
from voxage.model.model import Training
from voxage.stages.dataset import Dataset
from voxage.stages.output import Output
from voxage.stages.windows import STEP, open_windows

# Each source's key, with the utterance that labels it and whether it is a degraded copy.
Sources = dict[str, tuple[Utterance, bool]]


def train_general(
    data: Dataset, copies: Dataset | None, root: Path, path: Path, edges: Sequence[float]
) -> None:
    encoder, folder = open_windows(root)
    sources = _labelled_sources(data, copies)
    if missing := sources.keys() - read_counts(folder).keys():
        raise StaleError(f"{root} lacks the vectors of {sources[min(missing)][0].id}", STEP)
    labelled = [(key, u.speaker, _years(u), u.gender, u.corpus) for key, (u, _) in sources.items()]
    settings = {"encoder": encoder.name, "group_edges": list(edges)}
    output = Output(path, fingerprint(encoder.checksum, settings, labelled), settings)
    if not output.is_pending():
        say(f"{path} is up to date")
        return

    def blocks() -> Iterator[np.ndarray]:
        for shard in read_shards(folder):
            if vectors := [each.vectors for key, each in shard.items() if key in sources]:
                yield np.concatenate(vectors)

    labels = window_labels(data, sources, folder)
    _check_enough(labels, data.path)
    scorer, held_out = fit_scorer(labels, blocks, encoder.layers)
    model = GeneralModel(
        encoder,
        scorer,
        Calibration.fit(labels, held_out),
        fit_voice_space(labels, blocks, encoder.layers.index(VOICE_LAYER)),
        AgeGroups(list(edges), whole_years=True),
        _training(labels, data),
    )
    with create_artifact(path, "model", output.fingerprint, settings) as file:
        write_record(file, "model", model)
    say(f"{path}: {len(labels)} windows of {model.training.speakers} speakers, {model.training}")


def window_labels(data: Dataset, sources: Sources, folder: Path) -> WindowLabels:
    names = list(data.examples)
    speakers = (data.examples[name][0].speaker for name in names)
    voices = dict(zip(speakers, data.labels(names).speakers, strict=True))
    rows = [
        (voices[u.speaker], *_years(u), u.gender or "", u.corpus, is_copy, seconds)
        for shard in read_shards(folder)
        for key, encoded in shard.items()
        if key in sources
        for u, is_copy in [sources[key]]
        for seconds in encoded.seconds
    ]
    if not rows:
        raise VoxageError(f"{data.path} holds no usable speech.")
    return WindowLabels(*map(np.array, zip(*rows, strict=True)))


def _labelled_sources(data: Dataset, copies: Dataset | None) -> Sources:
    originals = {u.id: u for u in data.utterances}
    sources = {data.keys[u.source]: (u, bool(u.source.degradation)) for u in data.utterances}
    for copy in copies.utterances if copies else ():
        if copies and copy.original in originals:
            sources[copies.keys[copy.source]] = originals[copy.original], True
    return sources


def _years(utterance: Utterance) -> tuple[float, float]:
    """The fewest and the most completed years that the label allows."""
    if utterance.age_range:
        return np.floor(utterance.age_range[0]), np.ceil(utterance.age_range[1]) - 1
    return (np.floor(utterance.age or 0),) * 2


def _check_enough(labels: WindowLabels, data: Path) -> None:
    children = len(set(labels.speakers[labels.oldest < FIRST_TEEN]))
    adults = len(set(labels.speakers[labels.youngest >= FIRST_ADULT]))
    if min(children, adults) < FOLDS:
        raise VoxageError(
            f"A general model needs at least {FOLDS} children under {FIRST_TEEN} and {FOLDS} "
            f"adults, but {data} has {children} and {adults}. Pool it with another --corpus."
        )


def _training(labels: WindowLabels, data: Dataset) -> Training:
    ages = labels.ages[np.unique(labels.speakers, return_index=True)[1]]
    info = info_of(data.path)
    return Training(
        synthetic=bool(info and info.synthetic),
        speakers=len(ages),
        examples=len(data.utterances),
        youngest=float(max(ages.min(), AGES[0])),
        oldest=float(min(ages.max(), AGES[-1])),
        age_percentiles=np.percentile(ages, [5, 50, 95]).tolist(),
    )
