"""Turn pydantic's errors into messages that name the key, where it was set, and the fix."""

import difflib
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from voxage.base.errors import VoxageError, listing, suggestion

Model = TypeVar("Model", bound=BaseModel)
KeyPath = tuple[str | int, ...]

EXPECTED = {
    "dict_type": "should be a section of `key: value` lines",
    "model_type": "should be a section of `key: value` lines",
    "list_type": "should be a list, such as [a, b]",
    "tuple_type": "should be a list, such as [a, b]",
    "bool_parsing": "should be true or false",
    "int_type": "should be a whole number",
    "int_parsing": "should be a whole number",
    "int_from_float": "should be a whole number",
    "float_parsing": "should be a number, with a point for decimals",
}


def validate(
    model_class: type[Model],
    values: dict[str, Any],
    origin: str,
    *,
    place_of: Callable[[KeyPath], str | None] = lambda path: None,
    found: Sequence[tuple[KeyPath, str]] = (),
) -> Model:
    """Build the settings, or list every problem, those already `found` included.

    `origin` names the settings in the heading; `place_of` says where one key was set.
    """
    problems = list(found)
    try:
        settings = model_class.model_validate(values)
    except ValidationError as error:
        problems += [_explain(model_class, values, detail) for detail in error.errors()]
    if not problems:
        return settings
    lines = [
        ": ".join(filter(None, [place_of(path), dotted(path), text])) for path, text in problems
    ]
    raise VoxageError(listing(f"Cannot use the settings of {origin}:", list(dict.fromkeys(lines))))


def dotted(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path)[1:]


def unknown_key(model_class: type[BaseModel], path: KeyPath) -> str | None:
    """Say what is wrong if the last key of `path` lies in a section that has no such key."""
    section = _section_at(model_class, path[:-1])
    name = str(path[-1])
    if section is None or name in section.model_fields:
        return None
    if not difflib.get_close_matches(name, section.model_fields, cutoff=0.8):
        # The right name in the wrong place, which is what lost indentation gives.
        for elsewhere in _all_keys(model_class, ()):
            if name == dotted(elsewhere) and len(elsewhere) > 1:
                return "unknown key. In a file, put each part on its own line, indented further."
            if name == elsewhere[-1]:
                return f"unknown key. Did you mean '{dotted(elsewhere)}'?"
    return f"unknown key. {suggestion(name, section.model_fields)}"


def _explain(model_class: type[BaseModel], values: Any, detail: Any) -> tuple[KeyPath, str]:
    kind, given = detail["type"], detail["input"]
    if kind == "missing":
        return detail["loc"], "is missing."
    path = _as_written(detail["loc"], values)
    if kind == "extra_forbidden":
        return path, unknown_key(model_class, path) or "unknown key."
    if kind == "value_error":
        return path, str(detail["ctx"]["error"])
    expected = EXPECTED.get(kind) or detail["msg"].removeprefix("Input ")
    shown = "empty" if given == {} else json.dumps(given, ensure_ascii=False, default=str)[:60]
    return path, f"{expected}, but is {shown}."


def _as_written(location: KeyPath, values: Any) -> KeyPath:
    """Drop the names of union members, which pydantic puts among the keys."""
    path = []
    for key in location:
        in_list = isinstance(values, list | tuple) and isinstance(key, int) and key < len(values)
        if in_list or (isinstance(values, dict) and key in values):
            path.append(key)
            values = values[key]
    return tuple(path)


def _section_at(annotation: Any, path: KeyPath) -> type[BaseModel] | None:
    if get_origin(annotation) is dict:
        return _section_at(get_args(annotation)[1], path[1:]) if path else None
    if get_origin(annotation) is not None:  # optional, annotated, or a list of sections
        rest = path[1:] if path and isinstance(path[0], int) else path
        return next(filter(None, (_section_at(part, rest) for part in get_args(annotation))), None)
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return None
    if not path:
        return annotation
    field = annotation.model_fields.get(str(path[0]))
    return _section_at(field.annotation, path[1:]) if field else None


def _all_keys(section: type[BaseModel], path: KeyPath) -> Iterator[KeyPath]:
    for name, field in section.model_fields.items():
        yield (*path, name)
        if inner := _section_at(field.annotation, ()):
            yield from _all_keys(inner, (*path, name))
