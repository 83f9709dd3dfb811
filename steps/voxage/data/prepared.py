"""The folder that preparers write: its sets, corpus.json and split.json change together."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from voxage.base.console import say
from voxage.base.dry_run import StaleError
from voxage.base.ownership import was_own
from voxage.data.corpus_info import INFO_FILE, CorpusInfo, format_corpus_info, stale_reason
from voxage.data.edits import MADE_FROM, UNFINISHED, write_files
from voxage.data.kept_split import SPLIT_FILE
from voxage.data.utterance import Utterance
from voxage.data.writer import data_dir_files

if TYPE_CHECKING:
    from voxage.data.settings import CorpusConfig

KIND = "prepared data"
HAND_MADE = "Directories that you made yourself are used as they are by run.sh --stage 2."


def replace_sets(
    root: Path,
    sets: Mapping[Path, Sequence[Utterance]],
    info: CorpusInfo | None,
    *,
    split: bytes | None = None,
    made_from: bytes | None = None,
) -> None:
    """A set with no utterances is removed, and so is any record that is not given."""
    files: dict[Path, bytes | None] = {}
    for folder, utterances in sets.items():
        files |= data_dir_files(folder, utterances)
    files[root / INFO_FILE] = format_corpus_info(info) if info else None
    files |= {root / SPLIT_FILE: split, root / MADE_FROM: made_from}
    write_files(files, KIND, "" if (root / INFO_FILE).exists() else HAND_MADE)


def remove_other_sets(root: Path, wanted: Collection[str]) -> None:
    """Remove the UBM and test sets that a preparer wrote, unless they are named in `wanted`."""
    for folder in [root / "ubm", *sorted(root.glob("test_*"))]:
        if folder.name not in wanted and (folder / "wav.scp").is_file():
            # voxage 0.1 wrote data/ubm with no ledger. That one is refused, not silently used.
            is_earlier = folder.name == "ubm" and (folder / INFO_FILE).exists()
            if is_earlier or was_own(folder / INFO_FILE, KIND):
                replace_sets(folder, {folder: []}, None)
                say(f"Removed {folder}, whose corpus is no longer given.")


def check_up_to_date(root: Path, config: "CorpusConfig", *, is_split: bool) -> None:
    """Raise StaleError if a preparer has to run again. This reads no audio and no data."""
    fitted = root / "train" if is_split else root
    if (root / UNFINISHED).exists() or (fitted / UNFINISHED).exists():
        raise StaleError(f"The writing of {root} was interrupted")
    if not (fitted / "wav.scp").is_file():
        raise StaleError(f"There is no data directory {fitted}")
    reason = stale_reason(root, config)
    is_tested = was_own(root / "test/wav.scp", KIND) and (root / "test/wav.scp").exists()
    if is_split and is_tested and not config.data.test_fraction:
        reason = "the setting data.test_fraction has changed since the data was prepared"
    if reason:
        raise StaleError(f"{root} is out of date: {reason}")
