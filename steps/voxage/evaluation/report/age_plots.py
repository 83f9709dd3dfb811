"""Plots of the predicted ages."""

from collections.abc import Iterator, Mapping

import numpy as np
from matplotlib.ticker import MaxNLocator

from voxage.evaluation.predictions import Predictions
from voxage.evaluation.report.canvas import COLOURS, GUIDE, finish, panels
from voxage.evaluation.report.parts import Plot

MAX_POINTS = 1500
MONTHS_UP_TO_AGE = 18
BIN_WIDTHS = np.array([0.25, 0.5, 1, 2, 3, 5, 10, 20])
MAX_BINS = 32

Ages = Mapping[str, tuple[np.ndarray, np.ndarray]]


def age_plots(tables: Mapping[str, Predictions], synthetic: bool) -> Iterator[Plot]:
    """Each table that has predicted ages gets a panel, under its key."""
    ages, errors = {}, {}
    for title, table in tables.items():
        if table.predicted_age is not None and table.answered.any():
            errors[title] = table.errors(table.predicted_age)[table.answered]
            if (rows := table.answered & table.is_bounded).any():
                ages[title] = table.age[rows], table.predicted_age[rows]
    if ages:
        has_ranges = any(table.age_range is not None for table in tables.values())
        yield _predicted_against_true(ages, has_ranges, synthetic)
    if errors:
        are_children = max(table.age.max() for table in tables.values()) < MONTHS_UP_TO_AGE
        yield _error_histogram(errors, are_children, synthetic)


def _predicted_against_true(ages: Ages, has_ranges: bool, synthetic: bool) -> Plot:
    axes = panels(list(ages), "True age (years)", "Predicted age (years)", synthetic)
    for panel, (true, predicted) in zip(axes, ages.values(), strict=True):
        shown = np.random.default_rng(0).permutation(len(true))[:MAX_POINTS]
        is_dense = len(shown) > 400
        panel.plot(
            true[shown],
            predicted[shown],
            "o",
            markersize=2.5 if is_dense else 4.5,
            markeredgewidth=0,
            alpha=0.3 if is_dense else 0.55,
        )
        panel.plot([true.min(), true.max()], [true.min(), true.max()], **GUIDE)
        band = np.unique(true // max(1, np.ptp(true) // 10), return_inverse=True)[1]
        means = (np.bincount(band, values) / np.bincount(band) for values in (true, predicted))
        panel.plot(*means, color=COLOURS[1], linewidth=1.5)
    caption = (
        "Predicted against true age. The dashed line is a perfect answer and the solid one the "
        "mean prediction: the flatter it is, the stronger the pull toward the average age."
    )
    if any(len(true) > MAX_POINTS for true, _ in ages.values()):
        caption += f" A panel shows a sample of at most {MAX_POINTS:,} examples."
    if has_ranges:
        caption += " A label that is a range is drawn at its middle, and an open one is left out."
    return finish(axes, "predicted_age", caption)


def _error_histogram(errors: Mapping[str, np.ndarray], are_children: bool, synthetic: bool) -> Plot:
    unit, scale = ("months", 12) if are_children else ("years", 1)
    reach = max(np.abs(error).max() for error in errors.values())
    width = next((step for step in BIN_WIDTHS if 2 * reach <= step * MAX_BINS), reach / MAX_BINS)
    half = reach // width + 1
    edges = np.arange(-half, half + 1) * width

    axes = panels(list(errors), f"Predicted − true age ({unit})", "Examples (%)", synthetic)
    for panel, error in zip(axes, errors.values(), strict=True):
        shares = 100 * np.histogram(error, edges)[0] / len(error)
        panel.stairs(shares, scale * edges, fill=True, alpha=0.75)
        panel.axvline(0, **GUIDE)
    if are_children:
        axes[0].xaxis.set_major_locator(MaxNLocator(7, steps=[1.2, 2.4, 3.6, 4.8, 6]))
    return finish(axes, "errors", "The distribution of errors, as in Bocklet et al., figure 3.")
