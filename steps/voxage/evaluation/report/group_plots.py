"""Plots of the group classifiers: error rates against dimension, DET curves and calibration."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import cycle
from statistics import NormalDist

import numpy as np
from matplotlib.axes import Axes

from voxage.backend.metrics import detection_curve
from voxage.evaluation.calibration import reliability
from voxage.evaluation.manifest import SystemInfo
from voxage.evaluation.predictions import NO_GROUP, Predictions
from voxage.evaluation.report.canvas import COLOURS, GUIDE, finish, panels
from voxage.evaluation.report.parts import Plot
from voxage.evaluation.report.view import View
from voxage.evaluation.results import ALL

DET_TICKS = np.array([1, 2, 5, 10, 20, 40, 60, 80])
DET_LIMITS = (0.007, 0.88)
MARKERS = "osD^vP"
MIN_BIN_SIZE = 5

normal_deviate = np.vectorize(NormalDist().inv_cdf, otypes=[float])


def sweep_plots(view: View) -> Iterator[Plot]:
    """Dobry's figure 2, for each variant that tries more than one dimension."""
    variants: dict[str, list[SystemInfo]] = defaultdict(list)
    for system in view.manifest.systems:
        if system.dimension and view.get(system.name, "mean_eer"):
            variants[system.variant].append(system)
    for variant, systems in variants.items():
        dimensions = sorted({system.dimension or 0 for system in systems})
        if len(dimensions) < 2:
            continue
        subsets = view.eer_subsets(systems[0].name)
        titles = list(subsets.values())
        axes = panels(titles, "Target dimension", "Mean EER (%)", view.manifest.synthetic)
        for panel, subset in zip(axes, subsets, strict=True):
            _draw_sweep(panel, view, systems, subset)
        axes[0].set_xscale("log")
        axes[0].set_xticks(dimensions, map(str, dimensions))
        axes[0].minorticks_off()
        low, high = axes[0].get_ylim()
        axes[0].set_ylim(low, high + 0.2 * (high - low))  # room for the legend
        axes[-1].legend(ncols=3, loc="upper right")
        caption = (
            "Mean equal error rate against dimension, as in Dobry et al., figure 2. A band is "
            "the reference's 95% interval; the paired changes below are the sharper test."
        )
        if len(variants) == 1:
            yield finish(axes, "eer_by_dimension", caption)
        else:
            yield finish(axes, f"eer_by_dimension_{variant}", f"Variant {variant}. {caption}")


def _draw_sweep(panel: Axes, view: View, systems: list[SystemInfo], subset: str) -> None:
    curves: dict[str, list[tuple[int, float]]] = {system.reducer: [] for system in systems}
    for system in systems:
        if result := view.get(system.name, "mean_eer", subset=subset):
            curves[system.reducer].append((system.dimension or 0, 100 * result.value))
    for (reducer, points), marker in zip(curves.items(), cycle(MARKERS)):
        x, y = np.array(sorted(points)).reshape(-1, 2).T
        panel.plot(x, y, marker=marker, markersize=4, label=reducer)
    name, *others = sorted({system.reference for system in systems if system.reference} or {""})
    if not others and (reference := view.get(name, "mean_eer", subset=subset)):
        panel.axhline(100 * reference.value, label=f"reference: {name}", **GUIDE)
        if reference.low is not None and reference.high is not None:
            band = (100 * reference.low, 100 * reference.high)
            panel.axhspan(*band, color=GUIDE["color"], alpha=0.08, linewidth=0)


def det_plots(view: View, tables: Mapping[str, Predictions]) -> Iterator[Plot]:
    """`tables` holds the preferred system's predictions, then its reference's."""
    preferred = tables[view.preferred]
    subsets = view.eer_subsets(view.preferred)
    if not subsets:
        return
    titles = list(subsets.values())
    axes = panels(titles, "False alarms (%)", "Misses (%)", view.manifest.synthetic)
    limits = tuple(normal_deviate(DET_LIMITS))
    for panel, subset in zip(axes, subsets, strict=True):
        for table in tables.values():
            rows = np.full(len(table.id), True) if subset == ALL else table.gender == subset[-1]
            _draw_det(panel, table.take(rows), is_preferred=table is preferred)
        panel.plot(limits, limits, **GUIDE)
        panel.legend(title="Age group", loc="upper right")
    axes[0].set_xticks(normal_deviate(DET_TICKS / 100), map(str, DET_TICKS))
    axes[0].set_yticks(normal_deviate(DET_TICKS / 100), map(str, DET_TICKS))
    axes[0].set(xlim=limits, ylim=limits)
    caption = f"DET curves of '{view.preferred}', each group against the rest."
    if len(tables) > 1:
        caption += f" The faint curves are those of '{view.featured[-1]}'."
    caption += " A curve crosses the dashed line at its equal error rate."
    yield finish(axes, "det", caption)


def _draw_det(panel: Axes, table: Predictions, is_preferred: bool) -> None:
    if (scores := table.group_scores) is None:
        return
    for index, (name, colour) in enumerate(zip(table.group_names, cycle(COLOURS))):
        scored = np.isfinite(scores[:, index]) & (table.group != NO_GROUP)
        rates = np.array(detection_curve(scores[scored, index], table.group[scored] == index))
        if np.isfinite(rates).all():
            misses, false_alarms = normal_deviate(rates.clip(1e-3, 1 - 1e-3))
            alpha, label = (1, name) if is_preferred else (0.3, None)
            panel.plot(false_alarms, misses, color=colour, alpha=alpha, label=label)


def calibration_plots(view: View, tables: Mapping[str, Predictions]) -> Iterator[Plot]:
    stated = {
        name: (np.nan_to_num(table.probabilities[rows]), table.group[rows])
        for name, table in tables.items()
        for rows in [table.answered & (table.group != NO_GROUP)]
        if table.probabilities is not None and rows.sum() >= 4 * MIN_BIN_SIZE
    }
    if not stated:
        return
    labels = ("Stated probability (%)", "Share truly in the group (%)")
    axes = panels(list(stated), *labels, view.manifest.synthetic)
    for panel, (probabilities, group) in zip(axes, stated.values(), strict=True):
        bins = 5 if len(group) < 500 else 10
        names = view.manifest.groups.names
        for index, (name, marker) in enumerate(zip(names, cycle(MARKERS))):
            mean, observed, sizes = reliability(probabilities[:, index], group == index, bins)
            points = 100 * np.stack([mean, observed])[:, sizes >= MIN_BIN_SIZE]
            panel.plot(*points, marker=marker, markersize=4, label=name)
        panel.plot([0, 100], [0, 100], **GUIDE)
    axes[-1].legend(title="Age group", loc="lower right")
    caption = (
        "Calibration: probabilities that mean what they say lie on the dashed line. Bins of "
        f"fewer than {MIN_BIN_SIZE} examples are left out."
    )
    yield finish(axes, "calibration", caption)
