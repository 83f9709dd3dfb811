"""From a preparer's corpus to data/train, data/test, data/test_NAME and data/ubm."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.console import say
from voxage.base.errors import VoxageError, listing
from voxage.data.ages import MAX_AGE
from voxage.data.corpus import Corpus
from voxage.data.corpus_info import CorpusInfo, file_digests, setting_values
from voxage.data.datadir import read_data_dir
from voxage.data.disjoint import check_disjoint
from voxage.data.examples import group_examples
from voxage.data.groups import AgeGroups
from voxage.data.ids import in_corpus, with_kaldi_ids
from voxage.data.kept_split import KeptSplit
from voxage.data.near_copies import near_copies, with_copies_traced
from voxage.data.prepared import replace_sets
from voxage.data.same_voice import voices_of
from voxage.data.split import balanced_sample, cell_of, choose_test_speakers, draw_sets
from voxage.data.summary import describe
from voxage.data.upgrade import adopt_earlier_sets
from voxage.data.utterance import Utterance
from voxage.data.writer import recording_seconds

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

Sets = tuple[list[Utterance], list[Utterance]]
FEW_COPIES = 0.02  # of the speakers


def write_sets(
    name: str, corpus: Corpus, config: "CorpusConfig", data_root: Path, pool: Path | None = None
) -> None:
    """Keep the ages in range, split, and bring `data_root`'s train and test up to date.

    `pool` is the folder that `data_root` will be pooled into, if it is one corpus of several.
    """
    corpus = _in_age_range(corpus, config)
    if not corpus.synthetic:
        _trace_copies(corpus, config)
    split = KeptSplit.find(data_root, pool or data_root, name, config, corpus.utterances)
    (train, test), keys = _split(corpus, config, split)
    if not train or (not test and config.data.test_fraction):
        heading = (
            f"too few speakers for both a training and a test set: {describe(corpus.utterances)}."
        )
        fix = "Add speakers, or change data.age_range, group_edges or data.test_fraction."
        raise VoxageError(listing(heading, [*_dropped_lines(corpus), *corpus.notes], fix))
    check_disjoint({"train": train, "test": test})
    sets = {data_root / "train": train, data_root / "test": test}
    _write(
        name, corpus, config, ["data.age_range", *keys], data_root, sets, split.text(train, test)
    )


def write_test_set(name: str, corpus: Corpus, config: "CorpusConfig", folder: Path) -> None:
    """Write a whole corpus as one test set, with ids that no other corpus has."""
    corpus, keys = _in_age_range(corpus, config), ["data.age_range"]
    test = corpus.utterances
    if corpus.draw_sets and config.data.set_sizes:
        test = _drawn_sets(corpus, config, {})[1]
        keys += ["data.set_sizes", "seed", "data.example"]
    if not test:
        heading = f"the corpus '{name}' has no speakers to test on."
        raise VoxageError(listing(heading, _dropped_lines(corpus), "Check data.age_range."))
    test = with_kaldi_ids(in_corpus(test, folder.name))
    _write(name, corpus, config, keys, folder, {folder: test})


def write_ubm_set(name: str, corpus: Corpus, config: "CorpusConfig", data_root: Path) -> None:
    """Write a sample that is even over age and gender, and shares no voice with any test set."""
    lists = [*data_root.glob("test/wav.scp"), *data_root.glob("test_*/wav.scp")]
    test = [utterance for path in lists for utterance in read_data_dir(path.parent)]
    corpus = _validated(corpus)
    voices = voices_of(test + corpus.utterances, listen=True)
    barred = {voices[u.speaker] for u in test}
    _keep(corpus, lambda u: voices[u.speaker] not in barred, "utterances of test speakers")
    hours = config.data.ubm_hours
    sample, seconds = balanced_sample(
        corpus.utterances, config.group_edges, 3600 * hours, _seconds, config.seed
    )
    if not sample:
        raise VoxageError(
            f"the corpus '{name}' has only test speakers. Choose another for the UBM."
        )
    corpus.notes.append(f"The UBM set has {seconds / 3600:.3g} of the {hours:g} hours asked for.")
    folder = data_root / "ubm"
    _write(
        name, corpus, config, ["seed", "group_edges", "data.ubm_hours"], folder, {folder: sample}
    )


def _write(
    name: str,
    corpus: Corpus,
    config: "CorpusConfig",
    keys: Iterable[str],
    root: Path,
    sets: Mapping[Path, list[Utterance]],
    split: bytes | None = None,
) -> None:
    if own := {path.resolve().parent for path in corpus.label_files if path.name == "wav.scp"} & {
        folder.resolve() for folder in sets
    }:
        raise VoxageError(
            f"the corpus would be written over itself, in {min(own)}. Use that as it is, with "
            "run.sh --stage 2 and no --corpus, or choose another --work-dir."
        )
    info = CorpusInfo(
        corpus.title or name,
        corpus.synthetic,
        dict(sorted((+corpus.dropped).items())),
        corpus.notes,
        setting_values(config, {*keys, *corpus.settings}),
        file_digests(path.absolute() for path in corpus.label_files),
        name,
    )
    adopt_earlier_sets(root, sets, info, config)
    replace_sets(root, sets, info, split=split)
    lines = [f"{folder.name}: {describe(each)}" for folder, each in sets.items() if each]
    heading = f"Prepared {info.name}{' (synthetic)' if corpus.synthetic else ''}:"
    say(listing(heading, [*lines, *_dropped_lines(corpus), *corpus.notes]))


def _in_age_range(corpus: Corpus, config: "CorpusConfig") -> Corpus:
    corpus = _validated(corpus)
    low, high = config.data.age_range
    _keep(corpus, lambda u: u.age is not None, "utterances with no age")
    outside = f"utterances outside data.age_range, from {low:g} to under {high:g}"
    _keep(corpus, lambda u: low <= (u.age or 0) < high, outside)
    return corpus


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


def _trace_copies(corpus: Corpus, config: "CorpusConfig") -> None:
    """A likeness in sound is no proof, so it does not overrule a split that the corpus states."""
    tested = (config.data.test_fraction and corpus.test_speakers) or set()
    within, across = [], []
    for first, copy in near_copies(corpus.utterances):
        if (first.speaker in tested) == (copy.speaker in tested):
            within.append((first, copy))
        else:
            across.append(f"{first.id} and {copy.id}")
    corpus.utterances = with_copies_traced(corpus.utterances, within)
    if across:
        corpus.notes.append(
            f"Warning: the corpus's own split parts copies of one recording ({len(across)} found, "
            f"such as {across[0]}), so the results may look better than they are. Put each pair in "
            "one set, or give no split."
        )


def _split(corpus: Corpus, config: "CorpusConfig", split: KeptSplit) -> tuple[Sets, list[str]]:
    """Return the training set, the test set and the config keys that decided them."""
    utterances, fraction = corpus.utterances, config.data.test_fraction
    keys = ["data.set_sizes"] if corpus.draw_sets else []
    is_drawn = corpus.draw_sets and config.data.set_sizes and corpus.test_speakers is None
    if not fraction:
        if is_drawn:
            train, test = _drawn_sets(corpus, config, {})
            utterances, keys = train + test, [*keys, "seed", "data.example"]
        corpus.notes.append("Every speaker is in the training set.")
        return (utterances, []), [*keys, "data.test_fraction"]

    if corpus.test_speakers is not None:
        chosen = corpus.test_speakers
        corpus.notes.append("The split is the corpus's own.")
    else:
        voices = voices_of(utterances)
        if shared := len(voices) - len(set(voices.values())):
            corpus.notes.append(
                f"The {len(voices)} speaker ids count as {len(voices) - shared} voices, since some "
                "share audio or are copies of others. A voice stays in one set and one fold."
            )
        by_voice = [replace(u, speaker=voices[u.speaker]) for u in utterances if shared]
        is_test = split.sides(utterances, voices)
        if is_drawn:
            drawn = _drawn_sets(replace(corpus, utterances=by_voice or utterances), config, is_test)
            named = {u.id: u for u in utterances}
            train, test = ([named[u.id] for u in each] for each in drawn)
            return (train, test), [*keys, "seed", "group_edges", "data.example"]
        edges, seed = config.group_edges, config.seed
        if not is_test and 0 < shared < FEW_COPIES * len(voices):
            # A stray copy moves only its own speakers, and not the whole draw.
            by_id = choose_test_speakers(utterances, edges, fraction, seed, {})
            is_test = dict.fromkeys(voices.values(), True)
            is_test |= {voice: False for speaker, voice in voices.items() if speaker not in by_id}
        tested = choose_test_speakers(by_voice or utterances, edges, fraction, seed, is_test)
        chosen = {speaker for speaker, voice in voices.items() if voice in tested}
        corpus.notes.append(f"The split is by speaker, stratified, with seed {seed}.")
        keys += ["seed", "data.test_fraction"]
    train = [u for u in utterances if u.speaker not in chosen]
    return (train, [u for u in utterances if u.speaker in chosen]), keys


def _drawn_sets(corpus: Corpus, config: "CorpusConfig", is_test: Mapping[str, bool]) -> Sets:
    sizes, unit, edges = config.data.set_sizes or {}, config.data.example, config.group_edges
    groups = AgeGroups(edges).names
    if any(len(counts) != len(groups) for counts in sizes.values()):
        raise VoxageError(f"data.set_sizes needs a count for each age group: {', '.join(groups)}.")
    train, test = draw_sets(corpus.utterances, unit, edges, sizes, config.seed, is_test)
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
    """Recordings that cannot be read count for nothing here. make_mfcc.py lists them."""
    lengths = ((u.source.end or recording_seconds(u.source)) - u.source.start for u in utterances)
    return sum(length for length in lengths if 0 < length < math.inf)


def _dropped_lines(corpus: Corpus) -> list[str]:
    return [f"left out {count} {reason}" for reason, count in sorted((+corpus.dropped).items())]
