"""Settings that are passed to a class as its arguments, and so have no model to check them."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from pydantic import ConfigDict, PydanticUserError, TypeAdapter, ValidationError

from voxage.base.configuration.parse import parse_scalar
from voxage.base.configuration.validate import EXPECTED

_ANY_CLASS = ConfigDict(arbitrary_types_allowed=True)


def typed_arguments(target: type, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Read text such as "0.05" or "false" as the parameter's type, or raise ValueError."""
    typed = dict(arguments)
    if not any(map(_holds_text, typed.values())):
        return typed
    parameters = inspect.signature(target).parameters
    with suppress(NameError):  # an annotation that only a type checker can resolve
        parameters = inspect.signature(target, eval_str=True).parameters
    for name, value in arguments.items():
        if _holds_text(value):
            typed[name] = _typed(value, parameters[name])
    return typed


def _holds_text(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_text, value))
    return isinstance(value, str)


def _typed(value: Any, parameter: inspect.Parameter) -> Any:
    if parameter.annotation is parameter.empty or isinstance(parameter.annotation, str):
        is_quoted = isinstance(parameter.default, int | float) and isinstance(value, str) and value
        return parse_scalar(value) if is_quoted else value
    try:
        return TypeAdapter(parameter.annotation, config=_ANY_CLASS).validate_python(value)
    except PydanticUserError:
        return value
    except ValidationError as error:
        detail = error.errors()[0]
        expected = EXPECTED.get(detail["type"]) or detail["msg"].removeprefix("Input ")
        raise ValueError(f"{parameter.name} {expected}, but is {value!r}.") from None
