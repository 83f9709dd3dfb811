"""The report's opening: what could make the figures mislead, then what they say."""

from collections.abc import Iterator

from voxage.evaluation.bootstrap import MIN_SPEAKERS
from voxage.evaluation.predictions import WHOLE
from voxage.evaluation.report.parts import Cell
from voxage.evaluation.report.view import CONDITION_LABELS, View, condition_label
from voxage.evaluation.results import ALL, MEDIAN_BASELINE, SELECTED, TRANSCRIPT_BASELINE

FEW_SPEAKERS = 30
LOWEST_FAIR_COVERAGE = 0.85
FEW_ANSWERS = 0.9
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
    yield from _median_warnings(view)
    for condition in manifest.conditions:
        coverage = view.get(view.preferred, "interval_coverage", condition)
        if coverage and coverage.value < LOWEST_FAIR_COVERAGE and (coverage.high or 0) < 0.9:
            yield (
                f"{condition_label(condition)}: the 90% age intervals hold only "
                f"{coverage.value:.0%} of the true ages."
            )
    answered = view.get(view.preferred, "answered")
    if answered and answered.value < FEW_ANSWERS:
        yield f"Only {answered.value:.0%} of the examples got an age. The errors are theirs alone."
    test = manifest.sets.get("train" if manifest.nested_folds else "test")
    if test and test.speakers < FEW_SPEAKERS:
        effect = "are too few for" if test.speakers < MIN_SPEAKERS else "give only rough"
        yield f"The test speakers ({test.speakers}) {effect} 95% intervals."
    if skipped := sum(manifest.skipped_recordings.values()):
        yield f"Bad recordings skipped: {skipped}. No figure includes them."


def _median_warnings(view: View) -> Iterator[str]:
    def is_worse(system: str, condition: str = WHOLE, subset: str = ALL) -> bool:
        loss = view.get(system, "mae_minus_median", condition, subset)
        return bool(loss and loss.is_clearly_positive)

    name = view.preferred
    gain = view.get(name, "mae_minus_median")
    if gain and not gain.is_clearly_negative and (gain.value >= 0 or gain.high is not None):
        verdict = "clearly worse" if is_worse(name) else "not clearly better"
        if gain.high is None and gain.value > 0:
            verdict = "worse, on these few speakers,"
        yield (
            f"The system '{name}' is {verdict} than always answering {view.median}: "
            f"the MAE differs by {view.cell(name, 'mae_minus_median')}."
        )
    places = [
        *(
            condition_label(each).lower()
            for each in view.manifest.conditions
            if is_worse(name, each)
        ),
        *(each.partition("=")[2] for each in view.subsets("corpus") if is_worse(name, subset=each)),
    ]
    if places and not is_worse(name):
        yield f"The system '{name}' is clearly worse than {view.median} on: {', '.join(places)}."
    others = [each.name for each in view.manifest.systems if each.name != name]
    if worse := list(filter(is_worse, others)):
        yield f"Other systems that are clearly worse than {view.median}: {', '.join(worse)}."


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
    if manifest.trained_on:
        yield f"Trained on {manifest.trained_on}."
    if manifest.nested_folds:
        yield (
            f"The figures are from nested cross-validation in {manifest.nested_folds} folds: each "
            "speaker was scored by systems that were trained and tuned without them."
        )
    if name == SELECTED and manifest.nested_folds:
        yield (
            f"'{name}' (*) is whichever system each fold's own cross-validation preferred, so its "
            "error is the one to expect of the model."
        )
    elif len(manifest.systems) > 1:
        yield (
            f"Of {len(manifest.systems)} systems, cross-validation on the training set "
            f"prefers '{name}' (*)."
        )
    if view.get(name, "mae"):
        yield (
            f"The mean absolute error (MAE) is {view.cell(name, 'mae')} years, "
            f"against {view.cell(MEDIAN_BASELINE, 'mae')} for {view.median}."
        )
    if withheld := view.count("withheld"):
        yield (
            f"The range check withheld the ages of {withheld:,} of {view.examples:,} examples, "
            "as voices plainly outside the model's range."
        )
    for metric, title in (("mae", "MAE"), (view.eer_metric, "mean EER")):
        change = view.cell(name, f"{metric}_minus_reference")
        if change.interval:
            verdict = f"clearly {change.sign}" if change.sign else "no clear difference"
            unit = "years" if metric == "mae" else "points"
            reference = view.featured[-1]
            yield f"Against '{reference}', the {title} changes by {change} {unit}: {verdict}."
    yield from _label_remarks(view)
    classified, grouped = view.get(name, "recall"), view.get(name, "regressor_mapped_recall")
    if classified and grouped and classified.examples < grouped.examples:
        yield (
            f"The classifier's figures cover {classified.examples:,} of {grouped.examples:,} "
            "examples. A fold that lacks an age group trains no classifier."
        )
    for approximation in dict.fromkeys(a for each in manifest.systems for a in each.approximations):
        names = [each.name for each in manifest.systems if approximation in each.approximations]
        systems = "every system" if len(names) == len(manifest.systems) else ", ".join(names)
        yield f"For {systems}, {approximation}."
    yield "Brackets hold 95% intervals, by bootstrap over speakers. EER: equal error rate."


def _label_remarks(view: View) -> Iterator[str]:
    if ranges := view.count("range_labels"):
        remark = (
            f"{ranges:,} of the {view.examples:,} labels are ranges. An age within its range "
            "counts as no error, so the true MAE is at least the one shown."
        )
        if midpoint := str(view.cell(view.preferred, "mae_midpoint")):
            remark += f" From the middle of each range, it is {midpoint}."
        yield remark
    elif view.count("whole_year_labels") == view.examples:
        yield "The labels are whole years, so errors in months are only as exact as that."


def headline(view: View) -> list[tuple[str, Cell]]:
    """A few figures of the preferred system, beside those of the baselines."""
    is_mapped = view.get(view.preferred, "mapped_recall")
    recall = ("Group recall", "mapped_recall" if is_mapped else "recall")
    group_figure = ("Mean EER", view.eer_metric) if view.by_gender else recall
    figures = [
        ("MAE in years", view.cell(view.preferred, "mae")),
        *((f"{view.label(name)}: MAE", view.cell(name, "mae")) for name in view.baselines),
        (group_figure[0], view.cell(view.preferred, group_figure[1])),
        ("90% interval coverage", view.cell(view.preferred, "interval_coverage")),
    ]
    return [(label, cell) for label, cell in figures if cell.text]
