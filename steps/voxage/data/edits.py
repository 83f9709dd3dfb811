"""Bringing data files up to date without losing what a user has edited or added."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from voxage.base.console import say
from voxage.base.dry_run import DRY_RUN, before_work
from voxage.base.errors import VoxageError, listing
from voxage.base.ownership import LEDGER, adopt, is_last_written, is_own, was_own, write_own

# A folder holds this from before its first file changes until the last of any folder has.
UNFINISHED = ".unfinished"
# Holds a digest of what a folder was made from, which spares a step the work of comparing.
MADE_FROM = ".made_from"


def is_made_from(folder: Path, digest: str, data_dir: Path | None = None) -> bool:
    """Whether a run on such inputs has finished, and its data directory is still there."""
    stamp = folder / MADE_FROM
    is_whole = ((data_dir or folder) / "wav.scp").is_file() and not (folder / UNFINISHED).exists()
    return is_whole and stamp.is_file() and stamp.read_bytes() == digest.encode()


def write_files(files: Mapping[Path, bytes | None], kind: str, advice: str = "") -> None:
    """Make each file hold its content, or remove it for None. All change, or none does.

    An edited file is kept for as long as what would be written there stays the same.
    """
    changes: dict[Path, bytes | None] = {}
    kept, matched, clashes = [], [], []
    for path, content in files.items():
        if not os.path.lexists(path):
            # Restoring utt2age would overrule a spk2age that has taken its place.
            is_replaced = path.name == "utt2age" and path.with_name("spk2age").exists()
            if content is not None and not is_replaced:
                changes[path] = content
            elif content is not None and not is_last_written(path, kind, content):
                clashes.append(str(path.with_name("spk2age")))
        elif content and path.is_file() and path.read_bytes() == content:
            if not DRY_RUN.get() and not is_last_written(path, kind, content):
                matched.append(path)
        elif content and is_last_written(path, kind, content) and not _is_left_over(path, kind):
            kept.append(str(path))
        elif is_own(path, kind):
            changes[path] = content
        elif content or was_own(path, kind) or path.name == "wav.scp":
            clashes.append(str(path))
    if clashes:
        heading = "these files have to change, but they hold edits or were made by someone else:"
        fix = (
            "Nothing was changed. Move them away and run again; make any edits again afterwards, "
            f"or in the corpus itself. {advice}"
        )
        raise VoxageError(listing(heading, clashes, fix))

    for path in matched:  # the same edit has now been made at the source
        adopt(path, kind)
    folders = list(dict.fromkeys(path.parent for path in files))
    if changes or any((folder / UNFINISHED).exists() for folder in folders):
        before_work(f"{next(iter(changes), folders[0])} is missing or out of date")
        _apply(changes, folders, kind)
    if kept:
        say(listing("Kept your edits in these files (delete one to have it written anew):", kept))


def _is_left_over(path: Path, kind: str) -> bool:
    """Whether a run was stopped between entering a file in the ledger and replacing it."""
    return path.with_name(UNFINISHED).exists() and is_own(path, kind)


def _apply(changes: Mapping[Path, bytes | None], folders: list[Path], kind: str) -> None:
    needed = {path.parent for path in changes}
    folders = [folder for folder in folders if folder in needed or folder.is_dir()]
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / UNFINISHED).touch()
    for path, content in changes.items():
        if content is None:
            path.unlink()
        else:
            write_own(path, content, kind)
    for folder in reversed(folders):
        (folder / UNFINISHED).unlink()
        if [path.name for path in folder.iterdir()] == [LEDGER]:
            (folder / LEDGER).unlink()
            with suppress(OSError):  # it may be a link or a mount
                folder.rmdir()
