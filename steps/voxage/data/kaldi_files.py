"""The `key value` files of a Kaldi data directory, and the entries of wav.scp."""

import json
import os
import shlex
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from voxage.data.text import read_text

T = TypeVar("T")


def read_pairs(path: Path, parse: Callable[[str], T], problems: list[str]) -> dict[str, T]:
    """Read a file, in any order and with any spacing. An absent file is empty.

    A line that `parse` refuses with ValueError is left out and described in `problems`.
    """
    pairs: dict[str, T] = {}
    if not path.is_file():
        return pairs
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if not (fields := line.split(None, 1)):
            continue
        try:
            value = parse(fields[1].rstrip() if len(fields) == 2 else "")
            if pairs.setdefault(fields[0], value) != value:
                raise ValueError("it is listed again, with another value")
        except ValueError as error:
            problems.append(f"{path.name} line {number}, {fields[0]}: {error}")
    return pairs


def write_pairs(path: Path, pairs: Mapping[str, object]) -> None:
    """Write in byte order, which for UTF-8 is the order of Python's strings."""
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{key} {pairs[key]}\n" for key in sorted(pairs))
        file.flush()
        os.fsync(file.fileno())


def format_wav_entry(location: str, is_command: bool) -> str:
    """A path that would be read as a command, or break its line, goes in double quotes."""
    if is_command:
        return f"{location} |"
    is_plain = location.isprintable() and not location.endswith(("|", " "))
    return location if is_plain else json.dumps(location)


def parse_wav_entry(entry: str) -> tuple[str, bool]:
    """Return the location, and whether it is a command."""
    if not entry.strip("| "):
        raise ValueError("expected a path, or a command that ends in |")
    if entry.endswith("|"):
        return entry[:-1].rstrip(), True
    if entry[0] == entry[-1] == '"':
        with suppress(ValueError):
            return json.loads(entry), False
    return entry, False


def anchored(entries: dict[str, tuple[str, bool]], folder: Path) -> dict[str, tuple[str, bool]]:
    """Make the entries of `folder`/wav.scp independent of the current directory.

    Kaldi resolves relative paths from the recipe's folder, two levels above data/train, and corpus
    releases from one level above. The first few entries show which is meant.
    """
    bases = [folder, *folder.parents[:3], Path.cwd()]
    paths = [path for path, is_command in entries.values() if not is_command and path[:1] != "/"]
    commands = [command for command, is_command in entries.values() if is_command]
    path_base = _base_holding(paths[:20], bases) or Path.cwd()
    command_base = _base_holding(_relative_arguments(commands[:20]), bases)
    change_folder = f"cd {shlex.quote(str(command_base))} && " if command_base else ""

    def anchor(location: str, is_command: bool) -> str:
        if is_command:
            return change_folder + location
        return location if location[:1] == "/" else str(path_base / os.path.expanduser(location))  # noqa: PTH111

    return {key: (anchor(*entry), entry[1]) for key, entry in entries.items()}


def _base_holding(names: list[str], bases: Iterable[Path]) -> Path | None:
    # Unlike Path.is_file, this does not raise for a word too long to be a file name.
    is_file = os.path.isfile
    return next((base for base in bases if any(is_file(base / name) for name in names)), None)


def _relative_arguments(commands: Iterable[str]) -> list[str]:
    words = []
    for command in commands:
        with suppress(ValueError):  # the shell will report the unclosed quote
            words += [] if command.startswith("cd ") else shlex.split(command)
    return [word for word in words if not word.startswith("/")]
