"""The look that all plots share, and their conversion to vector files."""

import io
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from voxage.evaluation.report.parts import Plot

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"]
GUIDE: dict[str, Any] = {"color": "#667085", "linewidth": 1, "linestyle": "--"}
STYLE: dict[Any, Any] = {
    "axes.edgecolor": "#98a2b3",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "font.sans-serif": ["DejaVu Sans"],
    "font.size": 9,
    "grid.color": "#eaecf0",
    "legend.edgecolor": "none",
    "legend.framealpha": 0.9,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.fonttype": "none",
    "svg.hashsalt": "voxage",  # the same results give the same page
    "text.parse_math": False,  # a $ in a name is only a $
    "text.usetex": False,
}
# In inches. Fixed margins spare the trial drawing that automatic layout needs.
PANEL_HEIGHT, LEFT, RIGHT, BOTTOM, TOP = 2.9, 0.65, 0.15, 0.5, 0.45
WIDTH, WIDEST_PANEL = 11.0, 5.5


@contextmanager
def plot_style() -> Iterator[None]:
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        yield


def panels(titles: Sequence[str], x_label: str, y_label: str, synthetic: bool) -> list[Axes]:
    """Start a figure of one row of panels. It says so itself if the data is synthetic."""
    width, height = min(WIDTH, WIDEST_PANEL * len(titles)), BOTTOM + PANEL_HEIGHT + TOP
    figure = Figure(figsize=(width, height))
    margins = {
        "left": LEFT / width,
        "right": 1 - RIGHT / width,
        "bottom": BOTTOM / height,
        "top": 1 - TOP / height,
        "wspace": 0.08,
    }
    axes = figure.subplots(
        1, len(titles), sharex=True, sharey=True, squeeze=False, gridspec_kw=margins
    )[0]
    for panel, title in zip(axes, titles, strict=True):
        panel.set_title(title, y=1)
        panel.set_xlabel(x_label)
    axes[0].set_ylabel(y_label)
    if synthetic:
        figure.text(margins["right"], 0.99, "synthetic", ha="right", va="top", color="#b54708")
    return list(axes)


def finish(axes: Sequence[Axes], name: str, caption: str) -> Plot:
    figure = cast(Figure, axes[0].figure)
    return Plot(name, caption, figure, drawn(figure, "svg"))


def drawn(figure: Figure, file_format: str) -> bytes:
    """The figure as a vector file. It has no date, so the same results give the same bytes."""
    file, date = io.BytesIO(), "Date" if file_format == "svg" else "CreationDate"
    with plot_style():
        figure.savefig(file, format=file_format, metadata={date: None, "Creator": None})
    return file.getvalue()
