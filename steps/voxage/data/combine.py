"""Pooling data directories. Ids start with their corpus's name, so no two corpora share one."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from voxage.base.console import say
from voxage.base.dry_run import DRY_RUN, before_work
from voxage.base.errors import VoxageError
from voxage.base.fingerprint import fingerprint
from voxage.data.corpus_info import INFO_FILE, CorpusInfo, file_digests, format_corpus_info, info_of
from voxage.data.datadir import LABEL_FILES, read_data_dir
from voxage.data.edits import MADE_FROM, is_made_from, write_files
from voxage.data.ids import in_corpus, with_kaldi_ids
from voxage.data.names import distinct_names
from voxage.data.near_copies import with_copies_traced
from voxage.data.prepared import replace_sets
from voxage.data.same_voice import voices_of
from voxage.data.summary import describe
from voxage.data.utterance import Utterance
from voxage.data.writer import data_dir_files


def combine(inputs: Sequence[Path], out: Path, names: Sequence[str] = ()) -> None:
    """Pool data directories, or folders that hold a train and perhaps a test directory."""
    if out.resolve() in {path.resolve() for path in inputs}:
        raise VoxageError(f"{out} is both an input and the output. The output comes last.")
    if len({path.resolve() for path in inputs}) < len(inputs):
        raise VoxageError("one of the inputs is given twice. Name each once.")
    if names and len(names) != len(inputs):
        raise VoxageError(f"give --name once for each of the {len(inputs)} inputs, or not at all.")
    are_splits = all((path / "train/wav.scp").is_file() for path in inputs)
    names = names or (distinct_names(inputs) if are_splits else _corpus_names(inputs))
    corpora = dict(zip(inputs, names, strict=True))
    folders = (
        [path / side for path in inputs for side in ("train", "test")] if are_splits else inputs
    )
    digests = file_digests(folder / name for folder in folders for name in LABEL_FILES)
    made_from = fingerprint(names, list(digests.values()))
    if DRY_RUN.get() and is_made_from(out, made_from, out / "train" if are_splits else out):
        return
    before_work(f"{out} is missing, or what it pools has changed")
    if are_splits:
        _combine_splits(corpora, out, made_from.encode())
        return
    utterances = with_copies_traced(_pooled(corpora))
    info = format_corpus_info(_pooled_info(corpora))
    records = {out / INFO_FILE: info, out / MADE_FROM: made_from.encode()}
    write_files(data_dir_files(out, utterances) | records, "combined data")
    say(f"{out}: {describe(utterances)}")


def _combine_splits(corpora: Mapping[Path, str], out: Path, made_from: bytes) -> None:
    train = {root / "train": name for root, name in corpora.items()}
    test = {root / "test": n for root, n in corpora.items() if (root / "test/wav.scp").is_file()}
    trained, tested = _pooled(train), _pooled(test)
    traced = with_copies_traced(trained + tested)
    trained, tested = traced[: len(trained)], traced[len(trained) :]
    info = _pooled_info(train)
    # Each corpus was split alone, so a voice that is in two of them may be on both sides.
    voices = voices_of(trained + tested) if tested else {}
    heard = {voices.get(u.speaker) for u in trained}
    if moved := [u for u in tested if voices[u.speaker] in heard]:
        count = len({u.speaker for u in moved})
        info.notes.append(f"{count} test speakers went to training, which has their voices too.")
    sets = {
        out / "train": trained + moved,
        out / "test": [u for u in tested if voices[u.speaker] not in heard],
    }
    replace_sets(out, sets, info, made_from=made_from)
    for folder, utterances in sets.items():
        if utterances:
            say(f"{folder}: {describe(utterances)}")


def _pooled(corpora: Mapping[Path, str]) -> list[Utterance]:
    pooled: dict[str, Utterance] = {}
    speakers: dict[str, Utterance] = {}
    for path, name in corpora.items():
        for u in in_corpus(read_data_dir(path, need_ages=False), name):
            first = speakers.setdefault(u.speaker, u)
            if pooled.setdefault(u.id, u) != u or first.corpus != u.corpus:
                raise VoxageError(
                    f"{u.id} of {path} or its speaker is in another input too, as something else. "
                    "Give each corpus a name of its own, with --name for each input."
                )
    return with_kaldi_ids(list(pooled.values()))


def _pooled_info(corpora: Mapping[Path, str]) -> CorpusInfo:
    infos = {name: info_of(path) or CorpusInfo(name) for path, name in corpora.items()}
    return CorpusInfo(
        "+".join(infos),
        any(info.synthetic for info in infos.values()),
        {f"{why} in {name}": n for name, info in infos.items() for why, n in info.dropped.items()},
        [f"{name}: {note}" for name, info in infos.items() for note in info.notes],
    )


def _corpus_names(inputs: Sequence[Path]) -> list[str]:
    """The sets of one prepared corpus share a name. Any other directory is a corpus."""
    homes = [
        path.parent if info_of(path) and not (path / INFO_FILE).exists() else path
        for path in inputs
    ]
    distinct = list(dict.fromkeys(homes))
    names = dict(zip(distinct, distinct_names(distinct), strict=True))
    return [names[home] for home in homes]
