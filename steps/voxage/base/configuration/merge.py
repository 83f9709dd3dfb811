"""Lay one set of settings over another."""

from typing import Any


def merge(base: dict[str, Any], overlay: dict[str, Any]) -> dict[str, Any]:
    """Merge mappings, replace everything else, and remove the keys that `overlay` sets to None.

    A variant is itself an overlay that is applied later, so the Nones inside one are kept. So
    are those of data.table.ages, where None leaves rows out. Neither argument is changed.
    """
    return _merge(base, overlay, ())


def _merge(base: dict[str, Any], overlay: dict[str, Any], path: tuple[str, ...]) -> dict[str, Any]:
    keeps_none = (len(path) >= 2 and path[0] == "variants") or path == ("data", "table", "ages")
    merged = dict(base)
    for key, value in overlay.items():
        if isinstance(value, dict):
            below = merged.get(key)
            merged[key] = _merge(below if isinstance(below, dict) else {}, value, (*path, key))
        elif value is None and not keeps_none:
            merged.pop(key, None)
        else:
            merged[key] = value
    return merged
