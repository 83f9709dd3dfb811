"""Parse YAML as people type it, noting the line of every key.

Numbers follow YAML 1.2, not PyYAML's 1.1: 1e-3 is a number, 010 is ten, and 1:30:00 is text.
A key with nothing after it is an empty section, so commenting out its lines changes nothing;
only a written `null` removes a key.
"""

import re
from functools import lru_cache
from typing import Any

import yaml

from voxage.base.configuration.validate import KeyPath, dotted
from voxage.base.errors import VoxageError

MAX_VALUES = 100_000  # aliases can make a short file expand without end
MAX_DEPTH = 20
INTEGER = re.compile(r"[-+]?[0-9][0-9_]*(?<!_)")
REAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
WORDS = {"null": None, "~": None, ".inf": float("inf"), "-.inf": float("-inf")}
WORDS |= dict.fromkeys(("true", "yes", "on"), True) | dict.fromkeys(("false", "no", "off"), False)

# Every step of a run reads the same file, which takes 20 ms.
_compose = lru_cache(yaml.compose)


def parse_yaml(source: bytes | str, origin: str) -> tuple[Any, dict[KeyPath, int]]:
    """Return the value of a YAML document, and the line on which each of its keys stands."""
    try:
        root = _compose(source, yaml.BaseLoader)
    except yaml.reader.ReaderError as error:
        raise VoxageError(f"{origin}: {error.reason}. Save it as plain text in UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        raise VoxageError(_syntax_problem(error, origin)) from None
    except RecursionError:
        raise VoxageError(f"{origin}: is nested too deeply to be settings.") from None
    reader = _Reader(origin)
    value = reader.read(root, ()) if root else {}
    if reader.problems:
        raise VoxageError("\n".join(reader.problems))
    return value, reader.lines


def dump_yaml(values: Any) -> str:
    """Write values so that `parse_yaml` reads the same ones back."""
    return yaml.dump(values, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def parse_scalar(text: str) -> Any:
    if not text:
        return {}
    if INTEGER.fullmatch(text):
        return int(text.replace("_", ""))
    return float(text) if REAL.fullmatch(text) else WORDS.get(text.lower(), text)


def _syntax_problem(error: yaml.MarkedYAMLError, origin: str) -> str:
    if "'\\t'" in str(error.problem):
        cause = "YAML does not allow a tab here. Use spaces."
    else:
        cause = f"{error.problem}. Check the indentation, colons, quotes and brackets."
    lines = sorted({mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark})
    where = f"line {lines[0]}" if len(lines) == 1 else f"lines {lines[0]} to {lines[-1]}"
    return f"{origin}, {where}: {cause}"


class _Reader:
    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.lines: dict[KeyPath, int] = {}
        self.problems: list[str] = []
        self.count = 0

    def read(self, node: yaml.Node, path: KeyPath) -> Any:
        self.count += 1
        if self.count > MAX_VALUES or len(path) > MAX_DEPTH:
            raise VoxageError(f"{self.origin}: is too large or nested too deeply to be settings.")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.style else parse_scalar(node.value)
        if isinstance(node, yaml.SequenceNode):
            return [self.read(item, (*path, index)) for index, item in enumerate(node.value)]
        return self._read_mapping(node, path)

    def _read_mapping(self, node: yaml.Node, path: KeyPath) -> dict[str, Any]:
        inherited: dict[str, Any] = {}
        mapping: dict[str, Any] = {}
        for key_node, value_node in node.value:
            key, line = key_node.value, key_node.start_mark.line + 1
            where = f"{self.origin}, line {line}"
            if not isinstance(key, str):
                self.problems.append(f"{where}: a key must be a name.")
            elif key in mapping:
                self.problems.append(
                    f"{where}: {dotted((*path, key))} is already set on line "
                    f"{self.lines[*path, key]}. Keep one of them, or join the two."
                )
            elif key == "<<" and isinstance(value_node, yaml.MappingNode):
                inherited = self.read(value_node, (*path, key))
            else:
                self.lines[*path, key] = line
                mapping[key] = self.read(value_node, (*path, key))
        return inherited | mapping


class _Dumper(yaml.SafeDumper):
    def represent_text(self, text: str) -> yaml.Node:
        style = None if parse_scalar(text) == text and text.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", text, style)

    def represent_row(self, items: list[Any]) -> yaml.Node:
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=True)

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_row)
