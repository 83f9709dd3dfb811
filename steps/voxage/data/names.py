"""Short names for corpora, from where they lie."""

import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

SAY_NOTHING = ("data", "train", "test")


def distinct_names(places: Iterable[Path | str]) -> list[str]:
    """Name each place, in ASCII letters, digits and _. Text is taken as the name itself.

    Where two places end alike, the folders above them tell them apart, or else a number.
    """
    words = [[place] if isinstance(place, str) else _telling_parts(place) for place in places]
    last = [_plain(each[-1]) for each in words]
    names: list[str] = []
    for each, short in zip(words, last, strict=True):
        name = base = short if last.count(short) == 1 else _plain("_".join(each[-2:]))
        number = 1
        while name in names:
            number += 1
            name = f"{base}_{number}"
        names.append(name)
    return names


def title_of(place: Path) -> str:
    """Such as clinic/children.csv."""
    return "/".join(place.absolute().parts[1:][-2:]).encode(errors="replace").decode()


def _telling_parts(place: Path) -> list[str]:
    parts = [
        *place.absolute().parent.parts,
        place.absolute().name if place.is_dir() else place.stem,
    ]
    return [part for part in parts if part not in SAY_NOTHING]


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"\W+", "_", letters).strip("_") or "corpus"
