"""What a report is made of. All text here is plain; each output escapes it in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Cell:
    """`shade`, from 0 to 1, colours a heat map. `sign` marks a change that is clear of zero."""

    text: str = ""
    interval: str = ""
    shade: float | None = None
    sign: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.interval})" if self.interval else self.text


@dataclass(frozen=True)
class Table:
    """The first `text_columns` hold words and the others numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    text_columns: int = 1
    highlighted_row: int | None = None

    @property
    def has_intervals(self) -> list[bool]:
        """By column."""
        return [any(cell.interval for cell in cells) for cells in zip(*self.rows, strict=True)]

    @classmethod
    def of(
        cls,
        title: str,
        columns: Sequence[tuple[str, Sequence[Cell]]],
        note: str = "",
        highlighted_row: int | None = None,
    ) -> "Table":
        """Build from (heading, cells) pairs, leaving out the columns that are all blank."""
        kept = [(heading, cells) for heading, cells in columns if any(c.text for c in cells)]
        rows = list(zip(*(cells for _, cells in kept), strict=True)) if len(kept) > 1 else []
        return cls(title, [heading for heading, _ in kept], rows, note, 1, highlighted_row)

    @classmethod
    def of_text(cls, title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> "Table":
        cells = [[Cell(text) for text in row] for row in rows]
        return cls(title, header, cells, text_columns=len(header))


@dataclass(frozen=True)
class Plot:
    """`name` is that of its file."""

    name: str
    caption: str
    figure: "Figure"
    svg: bytes


@dataclass(frozen=True)
class Section:
    title: str
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()


@dataclass(frozen=True)
class Report:
    title: str
    warnings: Sequence[str]
    summary: Sequence[str]
    headline: Sequence[tuple[str, Cell]]
    sections: Sequence[Section]
