"""voxage replaces or deletes only what it wrote, and what nobody has changed since.

Each folder has a ledger, with a line for each file written there: its digest, its kind and its
name. The kind keeps one output, such as an export, from taking the place of another. A line is
added before its file is renamed into place, so a kill leaves no file unaccounted for.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from voxage.base.atomic import replacing
from voxage.base.console import say
from voxage.base.dry_run import before_work
from voxage.base.errors import VoxageError, listing
from voxage.base.fingerprint import bytes_digest, file_digest

LEDGER = ".written_by_voxage"


def is_own(path: Path, kind: str) -> bool:
    is_there = was_own(path, kind) and path.is_file() and not path.is_symlink()
    return is_there and not is_changed(path, kind)


def was_own(path: Path, kind: str) -> bool:
    """Whether voxage once wrote a file of this name, whatever has become of it."""
    ledger = path.with_name(LEDGER)
    return ledger.is_file() and os.fsencode(f"\t{kind}\t{path.name}\n") in ledger.read_bytes()


def is_changed(path: Path, kind: str) -> bool:
    """Whether voxage wrote this file, and it has since been edited or damaged."""
    if not was_own(path, kind) or not path.is_file():
        return False
    return _line(path, kind, path.name) not in path.with_name(LEDGER).read_bytes()


def is_last_written(path: Path, kind: str, content: bytes) -> bool:
    """Whether `content` is what voxage last wrote there, whatever has become of it."""
    ledger, line = path.with_name(LEDGER), _line(content, kind, path.name)
    lines = ledger.read_bytes().splitlines(keepends=True) if ledger.is_file() else []
    return [each for each in lines if each.endswith(line[line.index(b"\t") :])][-1:] == [line]


def check_replaceable(paths: Iterable[Path], kind: str) -> None:
    """Call this with all of a step's outputs, so that it writes either all of them or none."""
    if foreign := [str(path) for path in paths if os.path.lexists(path) and not is_own(path, kind)]:
        heading = f"voxage did not write these as its {kind}, or they have been changed since:"
        fix = "Move or delete them, or write somewhere else."
        raise VoxageError(listing(heading, foreign, fix))


@contextmanager
def writing(path: Path, kind: str) -> Iterator[Path]:
    """Yield a temporary path that takes the place of `path` if the block succeeds."""
    before_work(f"{path} is missing or out of date")
    check_replaceable([path], kind)
    with replacing(path) as partial:
        yield partial
        adopt(path, kind, partial)


def write_own(path: Path, content: str | bytes, kind: str) -> None:
    """Write a file, unless it already holds just this."""
    data = content.encode(errors="surrogateescape") if isinstance(content, str) else content
    if not path.is_file() or path.read_bytes() != data:
        with writing(path, kind) as partial:
            partial.write_bytes(data)


def remove_own(path: Path, kind: str) -> None:
    """Remove an output that is no longer made. One that was changed is left."""
    if is_own(path, kind):
        before_work(f"{path} is out of date")
        path.unlink()


def set_aside(path: Path) -> None:
    """Make way for a new file. The damaged one is kept, in case it was changed on purpose."""
    before_work(f"{path} is damaged")
    kept = path.rename(f"{path}.{file_digest(path)[:8]}.damaged")
    say(f"{path} is damaged, and will be made again. The old file is now {kept.name}.")


def write_record(path: Path, content: str, kind: str) -> None:
    """Write a file that only steps read, and in which any change is therefore damage."""
    if is_changed(path, kind):
        set_aside(path)
    write_own(path, content, kind)


def adopt(path: Path, kind: str, content: Path | bytes | None = None) -> None:
    """Enter a file in the ledger as it is now, or as it will be once `content` takes its place."""
    with path.with_name(LEDGER).open("ab") as ledger:
        ledger.write(_line(content or path, kind, path.name))


def _line(content: Path | bytes, kind: str, name: str) -> bytes:
    digest = bytes_digest(content) if isinstance(content, bytes) else file_digest(content)
    return os.fsencode(f"{digest}\t{kind}\t{name}\n")
