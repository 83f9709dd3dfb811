"""The report's opening: what could make the figures mislead, then what they say."""

from collections.abc import Iterator

from voxage.evaluation.bootstrap import MIN_SPEAKERS
from voxage.evaluation.report.parts import Cell
from voxage.evaluation.report.view import CONDITION_LABELS, View
from voxage.evaluation.results import MEDIAN_BASELINE, TRANSCRIPT_BASELINE

FEW_SPEAKERS = 30
LOWEST_FAIR_COVERAGE = 0.85
# Words must remove this share of the median's error before they are worth a warning.
WORDS_GAIN = 0.05


def warnings(view: View) -> Iterator[str]:
    manifest = view.manifest
    if manifest.synthetic:
        yield (
            "The voices are synthetic. These figures show that the recipe runs, and say nothing "
            "about accuracy on real speech."
        )
    yield from _words_warning(view)
    gain = view.get(view.preferred, "mae_minus_median")
    if gain and not gain.is_clearly_negative and (gain.value >= 0 or gain.high is not None):
        yield (
            f"The system '{view.preferred}' is not clearly better than always answering the "
            f"training median: the MAE differs by {view.cell(view.preferred, 'mae_minus_median')}."
        )
    for condition, label in CONDITION_LABELS.items():
        coverage = view.get(view.preferred, "interval_coverage", condition)
        if coverage and coverage.value < LOWEST_FAIR_COVERAGE and (coverage.high or 0) < 0.9:
            yield f"{label}: the 90% age intervals hold only {coverage.value:.0%} of the true ages."
    test = manifest.sets.get("test")
    if test and test.speakers < FEW_SPEAKERS:
        effect = "are too few for" if test.speakers < MIN_SPEAKERS else "give only rough"
        yield f"The test speakers ({test.speakers}) {effect} 95% intervals."
    if skipped := sum(manifest.skipped_recordings.values()):
        yield f"Bad recordings skipped: {skipped}. No figure includes them."


def _words_warning(view: View) -> Iterator[str]:
    for condition, label in CONDITION_LABELS.items():
        words = view.get(TRANSCRIPT_BASELINE, "mae", condition)
        gain = view.get(TRANSCRIPT_BASELINE, "mae_minus_median", condition)
        if not (words and gain and (gain.high is None or gain.is_clearly_negative)):
            continue
        median = words.value - gain.value
        if words.value < (1 - WORDS_GAIN) * median:
            yield (
                f"Words alone predict age here. On {label.lower()}, the transcripts without any "
                f"audio give an MAE of {words.value:.2f} years, against {median:.2f} for the "
                "training median. A system that can recognise words may score well for that "
                "reason, and do worse on other prompts or topics."
            )
            return


def summary(view: View) -> Iterator[str]:
    manifest, name = view.manifest, view.preferred
    if len(manifest.systems) > 1:
        yield (
            f"Of {len(manifest.systems)} systems, cross-validation on the training set "
            f"prefers '{name}' (*)."
        )
    if view.get(name, "mae"):
        yield (
            f"The test speakers' mean absolute error (MAE) is {view.cell(name, 'mae')} "
            f"years, against {view.cell(MEDIAN_BASELINE, 'mae')} for the training median."
        )
    for metric, title in (("mae", "MAE"), (view.eer_metric, "mean EER")):
        change = view.cell(name, f"{metric}_minus_reference")
        if change.interval:
            verdict = f"clearly {change.sign}" if change.sign else "no clear difference"
            unit = "years" if metric == "mae" else "points"
            reference = view.featured[-1]
            yield f"Against '{reference}', the {title} changes by {change} {unit}: {verdict}."
    if manifest.whole_years:
        yield "The labels are whole years, so errors in months are only as exact as that."
    yield "Brackets hold 95% intervals, by bootstrap over speakers. EER is equal error rate."


def headline(view: View) -> list[tuple[str, Cell]]:
    """A few figures of the preferred system, beside those of the baselines."""
    group_figure = ("Mean EER", view.eer_metric) if view.by_gender else ("Group recall", "recall")
    figures = [
        ("MAE in years", view.cell(view.preferred, "mae")),
        *((f"{view.label(name)}: MAE", view.cell(name, "mae")) for name in view.baselines),
        (group_figure[0], view.cell(view.preferred, group_figure[1])),
        ("90% interval coverage", view.cell(view.preferred, "interval_coverage")),
    ]
    return [(label, cell) for label, cell in figures if cell.text]
