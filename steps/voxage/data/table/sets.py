"""The split that a table's set column asks for."""

import re
from collections import Counter
from collections.abc import Mapping

from voxage.data.table.cells import value
from voxage.data.table.columns import TEST_FLAGS, plain_name
from voxage.data.table.sheet import Row

_SET_WORDS = {
    "train": "train training trn",
    "dev": "dev devel develop development val valid validation",
    "test": "test testing tst eval evaluation heldout holdout",
}
SETS = {word: name for name, words in _SET_WORDS.items() for word in words.split()}
FLAGS = dict.fromkeys(("1", "x", "y", "yes", "true"), "test")
FLAGS |= dict.fromkeys(("0", "n", "no", "false"), "train")


def read_set(row: Row, header: str) -> str:
    """Return train, dev, test, or "" for a blank. LibriSpeech's dev-clean is dev."""
    cell = value(row, "set").lower()
    if plain_name(header) in TEST_FLAGS and cell not in SETS:
        name = FLAGS.get(cell.removesuffix(".0") or "no")
    else:
        name = SETS.get(plain_name(cell)) or SETS.get(re.split(r"[\W\d_]", cell)[0])
    if cell and not name:
        raise ValueError(f"{header} '{row['set']}' is not train, dev or test")
    return name or ""


def split_of(sets: Mapping[str, str]) -> tuple[set[str] | None, list[str]]:
    """From each speaker's set to the test speakers, or None for a seeded split, and notes."""
    counts = Counter(sets.values())
    if counts["test"]:
        tested = "test"
        others = {"dev": "marked dev", "": "whose set is blank"}
        trained = [f"{counts[name]} {kind}" for name, kind in others.items() if counts[name]]
        note = f"The training speakers include {' and '.join(trained)}" if trained else ""
    elif counts["dev"] and len(counts) > 1:
        tested, note = "dev", "No speaker is marked test, so those marked dev are the test set"
    else:
        return None, ["No speaker is marked test, so the set column is not used."]
    return {speaker for speaker in sets if sets[speaker] == tested}, [f"{note}."] if note else []
