"""From a preparer's corpus to data/train, data/test and data/ubm."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.console import say
from voxage.base.errors import VoxageError, listing
from voxage.data.ages import MAX_AGE
from voxage.data.corpus import Corpus
from voxage.data.corpus_info import (
    INFO_FILE,
    CorpusInfo,
    file_digests,
    setting_values,
    write_corpus_info,
)
from voxage.data.datadir import check_disjoint, read_data_dir, remove_data_dir, write_data_dir
from voxage.data.disjoint import AudioIndex
from voxage.data.examples import group_examples
from voxage.data.groups import AgeGroups
from voxage.data.ids import with_kaldi_ids
from voxage.data.split import balanced_sample, cell_of, choose_test_speakers, draw_sets
from voxage.data.summary import describe
from voxage.data.utterance import Utterance

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

# Removed in this order and put in place in the opposite one. Whenever train exists, then, the
# rest is whole and comes from the same run.
SET_NAMES = ("train", "ubm", "test")


def write_sets(name: str, corpus: Corpus, config: "CorpusConfig", data_root: Path) -> None:
    """Keep the ages in range, split, and replace whatever an earlier run wrote in `data_root`."""
    _check_replaceable(data_root, corpus)
    corpus = _validated(corpus)
    low, high = config.data.age_range
    _keep(corpus, lambda u: u.age is not None, "utterances with no age")
    outside = f"utterances outside data.age_range, from {low:g} to under {high:g}"
    _keep(corpus, lambda u: low <= (u.age or 0) < high, outside)
    train, test, split_keys = _split(corpus, config)
    sets = {"test": test, "train": train}
    if not train or not test:
        heading = (
            f"too few speakers for both a training and a test set: {describe(corpus.utterances)}."
        )
        fix = "Add speakers, or change data.age_range, group_edges or data.test_fraction."
        raise VoxageError(listing(heading, _dropped_lines(corpus), fix))
    check_disjoint(sets)

    staged = {set_name: data_root / f".{set_name}.new" for set_name in sets}
    for set_name, utterances in sets.items():
        write_data_dir(staged[set_name], utterances)
    for set_name in SET_NAMES:
        remove_data_dir(data_root / set_name)
    write_corpus_info(data_root, _info(name, corpus, config, ["data.age_range", *split_keys]))
    for set_name, folder in staged.items():
        folder.rename(data_root / set_name)
    _report(name, corpus, {"train": train, "test": test})


def write_ubm_set(name: str, corpus: Corpus, config: "CorpusConfig", data_root: Path) -> None:
    """Write a sample that is even over age and gender, and shares nothing with data/test."""
    _check_replaceable(data_root, corpus, ["ubm"])
    test = read_data_dir(data_root / "test")
    corpus = _validated(corpus)
    index = AudioIndex(test)
    # The audio gives away a test speaker who goes by another id in this corpus.
    barred = {u.speaker for u in test}
    barred |= {u.speaker for u in corpus.utterances if index.overlaps(u.source)}
    _keep(corpus, lambda u: u.speaker not in barred, "utterances of test speakers")
    hours = config.data.ubm_hours
    sample, seconds = balanced_sample(
        corpus.utterances, config.group_edges, 3600 * hours, _seconds, config.seed
    )
    if not sample:
        raise VoxageError(
            f"the corpus '{name}' has only test speakers. Choose another for the UBM."
        )
    corpus.notes.append(f"The UBM set has {seconds / 3600:.3g} of the {hours:g} hours asked for.")

    staged = data_root / ".ubm.new"
    write_data_dir(staged, sample)
    write_corpus_info(
        staged, _info(name, corpus, config, ["seed", "group_edges", "data.ubm_hours"])
    )
    remove_data_dir(data_root / "ubm")
    staged.rename(data_root / "ubm")
    _report(name, corpus, {"ubm": sample})


def _check_replaceable(data_root: Path, corpus: Corpus, names: Sequence[str] = SET_NAMES) -> None:
    """Never delete data directories that a user made, or that the corpus was read from."""
    read_from = {path.resolve().parent for path in corpus.label_files}
    for folder in (data_root / name for name in names):
        is_ours = (data_root / INFO_FILE).exists() or (folder / INFO_FILE).exists()
        if folder.exists() and (not is_ours or folder.resolve() in read_from):
            raise VoxageError(
                f"stage 1 would overwrite your own {folder}. To use it as it is, run --stage 2; "
                "otherwise choose another --work-dir."
            )


def _validated(corpus: Corpus) -> Corpus:
    """Return a copy with Kaldi's ids, absolute paths and one gender for each speaker."""
    problems = set()
    genders = {u.speaker: u.gender for u in corpus.utterances if u.gender}
    utterances = []
    for u in corpus.utterances:
        source, gender = u.source, genders.get(u.speaker)
        if u.gender not in ("f", "m", None):
            problems.add(f"speaker {u.speaker}: gender {u.gender!r} is not 'f', 'm' or None")
        elif u.gender not in (gender, None):
            problems.add(f"speaker {u.speaker}: both f and m")
        if u.age is not None and not 0 < u.age < MAX_AGE:
            problems.add(f"{u.id}: age {u.age} is not between 0 and {MAX_AGE} years")
        if source.start < 0 or (source.end is not None and source.end <= source.start):
            problems.add(f"{u.id}: {source.start} to {source.end} s is not a stretch of time")
        if not source.is_command and not str(source.location).startswith("/"):
            source = replace(source, location=str(Path(source.location).absolute()))
        elif not isinstance(source.location, str):
            source = replace(source, location=str(source.location))
        is_clean = source is u.source and gender == u.gender
        utterances.append(u if is_clean else replace(u, source=source, gender=gender))
    if problems:
        raise VoxageError(listing("the corpus has labels that cannot be right:", sorted(problems)))

    renamed = with_kaldi_ids(utterances)
    ids = {old.speaker: new.speaker for old, new in zip(utterances, renamed, strict=True)}
    official = corpus.test_speakers
    return replace(
        corpus,
        utterances=renamed,
        test_speakers=None if official is None else {ids[s] for s in official if s in ids},
        dropped=Counter(corpus.dropped),
        notes=list(corpus.notes),
    )


def _keep(corpus: Corpus, is_kept: Callable[[Utterance], bool], reason: str) -> None:
    kept = list(filter(is_kept, corpus.utterances))
    corpus.dropped[reason] += len(corpus.utterances) - len(kept)
    corpus.utterances = kept


def _split(
    corpus: Corpus, config: "CorpusConfig"
) -> tuple[list[Utterance], list[Utterance], list[str]]:
    """Return the training set, the test set and the config keys that decided them."""
    keys = ["data.set_sizes"] if corpus.draw_sets else []
    if corpus.test_speakers is not None:
        chosen = corpus.test_speakers
        corpus.notes.append("The split is the corpus's own.")
    elif corpus.draw_sets and config.data.set_sizes:
        return *_drawn_sets(corpus, config), [*keys, "seed", "group_edges", "data.example"]
    else:
        chosen = choose_test_speakers(
            corpus.utterances, config.group_edges, config.data.test_fraction, config.seed
        )
        corpus.notes.append(f"The split is by speaker, stratified, with seed {config.seed}.")
        keys += ["seed", "group_edges", "data.test_fraction"]
    train = [u for u in corpus.utterances if u.speaker not in chosen]
    return train, [u for u in corpus.utterances if u.speaker in chosen], keys


def _drawn_sets(corpus: Corpus, config: "CorpusConfig") -> tuple[list[Utterance], list[Utterance]]:
    sizes, unit, edges = config.data.set_sizes or {}, config.data.example, config.group_edges
    groups = AgeGroups(edges).names
    if any(len(counts) != len(groups) for counts in sizes.values()):
        raise VoxageError(f"data.set_sizes needs a count for each age group: {', '.join(groups)}.")
    train, test = draw_sets(corpus.utterances, unit, edges, sizes, config.seed)
    corpus.dropped["utterances not drawn"] += len(corpus.utterances) - len(train) - len(test)
    corpus.notes.append(f"The sets are drawn by speaker, with seed {config.seed}.")

    in_train, in_test = (
        Counter(cell_of(example[0], edges) for example in group_examples(drawn, unit).values())
        for drawn in (train, test)
    )
    short = [
        f"{gender} {groups[group]}: {in_train[gender, group]} and {in_test[gender, group]} "
        f"of {size}"
        for gender, counts in sizes.items()
        for group, size in enumerate(counts)
        if min(in_train[gender, group], in_test[gender, group]) < size
    ]
    if short:
        corpus.notes.append(
            "The corpus is too small for data.set_sizes, so the training and test sets are scaled "
            f"down ({'; '.join(short)})."
        )
    return train, test


def _seconds(utterances: list[Utterance]) -> float:
    from voxage.audio.recording import AudioError, Recording

    total = 0.0
    for source in (utterance.source for utterance in utterances):
        if source.end is not None:
            total += source.end - source.start
            continue
        # Stage 2 lists the recordings that cannot be read.
        with suppress(AudioError), Recording(source.location, source.is_command) as recording:
            total += max(0, recording.seconds - source.start)
    return total


def _info(name: str, corpus: Corpus, config: "CorpusConfig", keys: Iterable[str]) -> CorpusInfo:
    return CorpusInfo(
        name,
        corpus.synthetic,
        dict(sorted((+corpus.dropped).items())),
        corpus.notes,
        setting_values(config, {*keys, *corpus.settings}),
        file_digests(path.absolute() for path in corpus.label_files),
    )


def _dropped_lines(corpus: Corpus) -> list[str]:
    return [f"left out {count} {reason}" for reason, count in sorted((+corpus.dropped).items())]


def _report(name: str, corpus: Corpus, sets: dict[str, list[Utterance]]) -> None:
    lines = [f"{set_name}: {describe(utterances)}" for set_name, utterances in sets.items()]
    heading = f"Prepared {name}{' (synthetic)' if corpus.synthetic else ''}:"
    say(listing(heading, [*lines, *_dropped_lines(corpus), *corpus.notes]))
