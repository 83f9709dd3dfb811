"""The `key value` files of a Kaldi data directory, and the entries of wav.scp."""

import json
import os
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from voxage.audio.source import Source, split_offset
from voxage.data.text import read_text

T = TypeVar("T")

# One word of the shell's with nothing in it to expand, as shlex.quote writes it.
_PATH = r"""(?P<path>(?!-)(?:[\w@%+=:,./-]|'[^']*'|"'")+)"""
_CHANNEL = r"(?P<channel>[1-9]\d?)"
_SPHERE_CHANNEL = re.compile(rf"(?:[\w./-]*/)?sph2pipe -f wav (?:-p )?-c {_CHANNEL} {_PATH}")
_SOX_CHANNEL = re.compile(rf"sox {_PATH} -t wav - remix {_CHANNEL}")
_PIPED_CHANNEL = re.compile(rf"(?P<command>.+) \| sox -t wav - -t wav - remix {_CHANNEL}")


def read_pairs(path: Path, parse: Callable[[str], T], problems: list[str]) -> dict[str, T]:
    """Read a file, in any order and with any spacing. An absent file is empty.

    A line that `parse` refuses with ValueError is left out and described in `problems`.
    """
    pairs: dict[str, T] = {}
    if not path.is_file():
        return pairs
    # Not splitlines, which also breaks at characters that a transcript may hold.
    for number, line in enumerate(re.split(r"\r\n?|\n", read_text(path)), 1):
        if not (fields := line.split(None, 1)):
            continue
        try:
            value = parse(fields[1].rstrip() if len(fields) == 2 else "")
            if pairs.setdefault(fields[0], value) != value:
                raise ValueError("it is listed again, with another value")
        except ValueError as error:
            problems.append(f"{path.name} line {number}, {fields[0]}: {error}")
    return pairs


def format_pairs(pairs: Mapping[str, object]) -> bytes:
    """Lines in byte order, which for UTF-8 is the order of Python's strings."""
    return "".join(f"{key} {pairs[key]}\n" for key in sorted(pairs)).encode()


def format_wav_entry(source: Source) -> str:
    """Write a recording so that Kaldi's programs read the same channel of it.

    A path that would be read as a command, or break its line, goes in double quotes.
    """
    location, channel = source.location, source.channel
    if source.is_command:
        pick = "" if channel is None else f" sox -t wav - -t wav - remix {channel + 1} |"
        return f"{location} |{pick}"
    if channel is None:
        is_plain = location.isprintable() and not location.endswith(("|", " "))
        return location if is_plain else json.dumps(location)
    if location.lower().endswith(".sph"):
        return f"sph2pipe -f wav -p -c {channel + 1} {shlex.quote(location)} |"
    return f"sox {shlex.quote(location)} -t wav - remix {channel + 1} |"


def parse_wav_entry(entry: str) -> Source:
    """A command that only picks a file's channel is read as that, and is not run."""
    if not entry.strip("| "):
        raise ValueError("expected a path, or a command that ends in |")
    if entry.endswith("|"):
        command = entry[:-1].rstrip()
        if match := _PIPED_CHANNEL.fullmatch(command):
            return Source(match["command"], True, int(match["channel"]) - 1)
        if match := _SPHERE_CHANNEL.fullmatch(command) or _SOX_CHANNEL.fullmatch(command):
            return Source(shlex.split(match["path"])[0], False, int(match["channel"]) - 1)
        return Source(command, True)
    if entry[0] == entry[-1] == '"':
        with suppress(ValueError):
            return Source(json.loads(entry))
    return Source(entry)


def anchored(entries: dict[str, Source], folder: Path) -> dict[str, Source]:
    """Make the entries of `folder`/wav.scp independent of the current directory.

    Kaldi resolves relative paths from the recipe's folder, two levels above data/train, and corpus
    releases from one level above. The first few entries show which is meant.
    """
    bases = [folder, *folder.parents[:3], Path.cwd()]
    paths = [s.location for s in entries.values() if not s.is_command and s.location[:1] != "/"]
    commands = [s.location for s in entries.values() if s.is_command]
    path_base = _base_holding(paths[:20], bases) or Path.cwd()
    command_base = _base_holding(_relative_arguments(commands[:20]), bases)
    change_folder = f"cd {shlex.quote(str(command_base))} && " if command_base else ""

    def anchor(source: Source) -> Source:
        if source.is_command:
            return replace(source, location=change_folder + source.location)
        if source.location[:1] == "/":
            return source
        return replace(source, location=str(path_base / os.path.expanduser(source.location)))  # noqa: PTH111

    return {key: anchor(source) for key, source in entries.items()}


def _base_holding(names: list[str], bases: Iterable[Path]) -> Path | None:
    # Unlike Path.is_file, this does not raise for a word too long to be a file name.
    is_file = os.path.isfile
    names = [split_offset(name)[0] for name in names] + names
    return next((base for base in bases if any(is_file(base / name) for name in names)), None)


def _relative_arguments(commands: Iterable[str]) -> list[str]:
    words = []
    for command in commands:
        with suppress(ValueError):  # the shell will report the unclosed quote
            words += [] if command.startswith("cd ") else shlex.split(command)
    return [word for word in words if not word.startswith("/")]
