"""Python values in HDF5, without pickle.

Each value is one member of a group, and its `type` attribute says how to read it:

    array, scalar        a numeric dataset
    json                 a string: None, a bool, a number, text, or lists of these
    strings, objects     an array of text with NumPy's str or object dtype, as JSON
    list, tuple, dict    a group of values; a dict's `keys` attribute lists its keys as JSON
"""

import json
from typing import Any

import h5py
import numpy as np

from voxage.base.errors import VoxageError
from voxage.base.hdf5 import damaged, read_array


def write_value(group: h5py.Group, key: str, value: Any, label: str = "") -> None:
    """Store an array, scalar, string or None, or a list, tuple or string-keyed dict of these."""
    _write(group, key, value, label or key)


def read_value(group: h5py.Group, key: str) -> Any:
    """Return a value as it was given to `write_value`."""
    try:
        return _read(group, key)
    except (KeyError, TypeError, ValueError, RecursionError):
        raise damaged(group.file.filename, f"cannot read '{key}' in {group.name}") from None


def _write(group: h5py.Group, key: str, value: Any, label: str) -> None:
    """Store `value`. `label` is what a refusal calls it."""
    is_array = type(value) in (np.ndarray, np.memmap)
    if _is_plain(value):
        group[key], stored_as = json.dumps(value), "json"
    elif (is_array or isinstance(value, np.generic)) and value.dtype.kind in "biufc":
        group[key], stored_as = value, "array" if is_array else "scalar"
    elif is_array and value.dtype.kind in "UO" and all(isinstance(v, str) for v in value.flat):
        group[key] = json.dumps(value.tolist())
        stored_as = "strings" if value.dtype.kind == "U" else "objects"
    elif type(value) in (list, tuple):
        members, stored_as = group.create_group(key), type(value).__name__
        for index, item in enumerate(value):
            _write(members, str(index), item, f"{label}[{index}]")
    elif type(value) is dict and all(isinstance(name, str) for name in value):
        members, stored_as = group.create_group(key), "dict"
        members.attrs["keys"] = json.dumps(list(value))
        for index, (name, item) in enumerate(value.items()):
            _write(members, _member_name(index, name), item, f"{label}.{name}")
    else:
        found = f"array of {value.dtype}" if is_array else type(value).__name__
        raise VoxageError(
            f"cannot store {label} ({found}). Only arrays, numbers, strings and None can be "
            "stored, and lists, tuples and string-keyed dicts of these."
        )
    group[key].attrs["type"] = stored_as


def _read(group: h5py.Group, key: str) -> Any:
    member = group[key]
    match str(member.attrs["type"]):
        case "array":
            return read_array(group, key)
        case "scalar":
            return read_array(group, key)[()]
        case "json":
            return json.loads(member[()])
        case "strings":
            return np.array(json.loads(member[()]), dtype=str)
        case "objects":
            return np.array(json.loads(member[()]), dtype=object)
        case "list":
            return [_read(member, str(index)) for index in range(len(member))]
        case "tuple":
            return tuple(_read(member, str(index)) for index in range(len(member)))
        case "dict":
            names = enumerate(map(str, json.loads(member.attrs["keys"])))
            return {name: _read(member, _member_name(index, name)) for index, name in names}
    raise ValueError("unknown type")


def _is_plain(value: Any) -> bool:
    """Tell whether JSON gives `value` back unchanged."""
    if type(value) is list:
        return all(map(_is_plain, value))
    return value is None or type(value) in (bool, int, float, str, np.str_)


def _member_name(index: int, key: str) -> str:
    """Name a dict's member by its key, unless HDF5 might read the key as a path."""
    return key if key.isidentifier() else str(index)
