"""Taking over data directories from voxage 0.1, which did not note what it wrote.

A file counts as edited unless it says of its utterances just what the corpus says.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.errors import VoxageError, listing
from voxage.base.ownership import adopt, was_own
from voxage.data.corpus_info import INFO_FILE, CorpusInfo, changed_setting, read_corpus_info
from voxage.data.datadir import read_data_dir
from voxage.data.prepared import KIND
from voxage.data.same_audio import first_copies
from voxage.data.utterance import Utterance
from voxage.data.writer import data_dir_files, printable_text

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

# The sets were written before corpus.json, though a copy may have been made in any order.
COPYING_SECONDS = 5


def adopt_earlier_sets(
    root: Path, sets: Mapping[Path, Sequence[Utterance]], info: CorpusInfo, config: "CorpusConfig"
) -> None:
    """Enter the files in the ledger, the edited ones with the content that they started with."""
    if was_own(root / INFO_FILE, KIND) or not (earlier := read_corpus_info(root)):
        return
    digests = set(earlier.label_files.values()) - {None}
    is_same_corpus = (
        earlier.preparer == info.preparer
        and not changed_setting(earlier, config)
        and digests <= set(info.label_files.values())
    )
    folders = [folder for folder in sets if (folder / "wav.scp").is_file()]
    old = {folder: read_data_dir(folder, need_ages=False) for folder in folders}
    new = {u.id: u for utterances in sets.values() for u in utterances}
    old_ids = {u.id for utterances in old.values() for u in utterances}
    facts = _facts([u for utterances in old.values() for u in utterances], new)
    written = (root / INFO_FILE).stat().st_mtime

    unedited: list[Path] = []
    edited: list[Path] = []
    for folder, utterances in old.items():
        # Without label files, nothing shows whether a user or the corpus made the difference.
        is_certain = is_same_corpus and (digests or info.synthetic)
        lacks_some = is_certain and any(u.id not in old_ids for u in sets[folder])
        for names, fact in facts.items():
            paths = [folder / name for name in names if (folder / name).is_file()]
            is_later = any(path.stat().st_mtime > written + COPYING_SECONDS for path in paths)
            differs = any(u.id not in new or fact(u) != fact(new[u.id]) for u in utterances)
            is_edited = differs or lacks_some or (is_later and not is_same_corpus)
            (edited if is_edited else unedited).extend(paths)
    if edited and not is_same_corpus:
        heading = (
            "the corpus or its settings have changed, and these files from voxage 0.1 may hold "
            "edits:"
        )
        fix = "Nothing was changed. Move them away and run again; make any edits again afterwards."
        raise VoxageError(listing(heading, list(map(str, edited)), fix))

    for path in unedited:
        adopt(path, KIND)
    for folder in {path.parent for path in edited}:
        for path, content in data_dir_files(folder, sets[folder]).items():
            if content and path in edited:
                adopt(path, KIND, content)
    adopt(root / INFO_FILE, KIND)


def _facts(
    old: Sequence[Utterance], new: Mapping[str, Utterance]
) -> dict[tuple[str, ...], Callable[[Utterance], object]]:
    """What each file says of an utterance. Audio that was moved or copied is the same audio."""
    pairs = {(u.source.location, new[u.id].source.location) for u in old if u.id in new}
    moved = {before: now for before, now in pairs if before != now and before.startswith("/")}
    first = first_copies([*moved, *moved.values()])
    now_at = {
        before: now for before, now in moved.items() if first.get(before) in (None, first.get(now))
    }
    return {
        ("wav.scp", "segments"): lambda u: replace(
            u.source, location=now_at.get(u.source.location, u.source.location)
        ),
        ("utt2spk", "spk2utt"): lambda u: u.speaker,
        ("utt2age",): lambda u: u.age,
        ("spk2gender",): lambda u: u.gender,
        ("text",): lambda u: printable_text(u.text),
    }
