"""Trees of dataclasses in HDF5: a group for each record, and a member for each field.

A group's `record` attribute holds the name that `stored` gives its class. That name and the
fields' are the file format, so a class may be renamed freely.
"""

from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    import h5py

Record = TypeVar("Record")
Class = TypeVar("Class", bound=type)

_NAMES: dict[type, str] = {}
_BUILDERS: dict[str, Callable[..., Any]] = {}


def stored(name: str, *, format_1: str = "", **fields_1: str) -> Callable[[Class], Class]:
    """Let a dataclass or a section of settings be stored under `name`.

    `format_1` is what that format called it, and `fields_1` maps its old fields to today's. A field
    that it lacked needs a default. A class may do its own storing, by `write_to` and `read_from`.
    """

    def register(record: Class) -> Class:
        def migrate(**members: Any) -> Any:
            return record(**{fields_1.get(key, key): value for key, value in members.items()})

        _NAMES[record], _BUILDERS[name] = name, record
        if format_1:
            _BUILDERS[format_1] = migrate if fields_1 else record
        return record

    return register


def write_artifact(record: Any, path: Path, fingerprint: str, settings: dict[str, Any]) -> None:
    """Write a file that holds one record, whose name is the file's kind."""
    from voxage.base.hdf5 import create_artifact

    kind = _NAMES[type(record)]
    with create_artifact(path, kind, fingerprint, settings) as file:
        write_record(file, kind, record)


def read_artifact(path: Path, expected: type[Record]) -> Record:
    from voxage.base.hdf5 import damaged, open_artifact

    kind = _NAMES[expected]
    with open_artifact(path, kind) as file:
        record = read_record(file, kind)
    if not isinstance(record, expected):
        raise damaged(path, f"it holds no {kind}")
    return record


def write_record(parent: "h5py.Group", key: str, value: Any) -> None:
    from voxage.base.values import write_value

    if not _holds_records(value):
        write_value(parent, key, value)
        return
    group = parent.create_group(key)
    group.attrs["record"] = _NAMES.get(type(value), type(value).__name__)
    if hasattr(value, "write_to"):
        value.write_to(group)
        return
    for name, member in _members(value).items():
        write_record(group, name, member)


def read_record(parent: "h5py.Group", key: str) -> Any:
    from voxage.base.hdf5 import damaged
    from voxage.base.values import read_value

    group = parent[key]
    if "record" not in group.attrs:
        return read_value(parent, key)
    record = str(group.attrs["record"])
    if read_from := getattr(_BUILDERS.get(record), "read_from", None):
        return read_from(group)
    try:
        members = {name: read_record(group, name) for name in group}
        if record == "list":
            return [members[str(index)] for index in range(len(members))]
        return members if record == "dict" else _BUILDERS[record](**members)
    except (KeyError, TypeError, ValueError, RecursionError):
        raise damaged(parent.file.filename, f"{group.name} is not a whole {record}") from None


def _holds_records(value: Any) -> bool:
    if isinstance(value, list | dict):
        return any(map(_holds_records, _members(value).values()))
    return type(value) in _NAMES


def _members(value: Any) -> Mapping[str, Any]:
    if isinstance(value, list):
        return {str(index): item for index, item in enumerate(value)}
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return dict(value)
