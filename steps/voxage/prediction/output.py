"""Writing rows as they come, so that the output is whole wherever it stops."""

import json
import sys
from collections.abc import Mapping
from typing import Any, Literal, Self

from voxage.base.tsv import format_tsv

ERASE_LINE = "\r\x1b[2K"


class RowWriter:
    """Writes to standard output, in whole lines. Leaving the context closes a JSON list."""

    def __init__(self, form: Literal["tsv", "json"]) -> None:
        self.form = form
        self.count = 0
        # On a terminal, each row takes the place of the progress bar, which is drawn again below.
        self._prefix = ERASE_LINE if sys.stdout.isatty() and sys.stderr.isatty() else ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._write(("  }\n]\n" if self.count else "[]\n") if self.form == "json" else "")

    def write(self, row: Mapping[str, Any]) -> None:
        text = self._json_lines(row) if self.form == "json" else self._tsv_lines(row)
        self.count += 1
        self._write(text)

    def _tsv_lines(self, row: Mapping[str, Any]) -> str:
        header, _, line = format_tsv(list(row), [row]).partition("\n")
        return line if self.count else f"{header}\n{line}"

    def _json_lines(self, row: Mapping[str, Any]) -> str:
        """An object's closing brace waits until it is known whether a comma follows it."""
        text = json.dumps([{key: _unicode(row[key]) for key in row}], indent=2, ensure_ascii=False)
        fields = text.removeprefix("[\n").removesuffix("  }\n]")
        return ("  },\n" if self.count else "[\n") + fields

    def _write(self, text: str) -> None:
        # A file's name need not be valid in any encoding. TSV gives its bytes as they are.
        sys.stdout.buffer.write((self._prefix + text).encode(errors="surrogateescape"))
        sys.stdout.buffer.flush()


def _unicode(value: Any) -> Any:
    r"""JSON holds only Unicode, so a byte of a name that is not UTF-8 is spelt out, as \xfc."""
    if not isinstance(value, str):
        return value
    return value.encode(errors="surrogateescape").decode(errors="backslashreplace")
