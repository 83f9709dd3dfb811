"""Errors that users can fix. Commands print them without a traceback."""

import difflib
from collections.abc import Iterable, Sequence


class VoxageError(Exception):
    """A problem with the user's input or set-up. The message names the cause and the fix."""


def listing(heading: str, problems: Sequence[str], fix: str = "") -> str:
    """Format every problem at once, so that one run is enough to learn of them all."""
    return "\n".join([heading, *(f"  {problem}" for problem in problems), fix]).rstrip()


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the nearest known name, or else lists them all."""
    names = sorted(known)
    nearest = difflib.get_close_matches(name, names, n=1)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
