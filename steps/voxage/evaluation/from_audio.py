"""Evaluating one model from audio, on just what `voxage predict` would say."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from voxage.audio.degradation import CONDITIONS, condition_degradation
from voxage.base.console import progress
from voxage.base.errors import VoxageError, listing
from voxage.base.ownership import check_replaceable
from voxage.data.examples import ExampleUnit, group_examples
from voxage.data.groups import AgeGroups
from voxage.data.same_voice import voices_of
from voxage.evaluation.baselines import PERCENTILES, median_baseline
from voxage.evaluation.experiment import results_of
from voxage.evaluation.labelled import LabelledSet
from voxage.evaluation.manifest import EXAMPLE_MEANINGS, Manifest, SetSize, SystemInfo
from voxage.evaluation.predictions import AGE_COLUMNS, NO_GROUP, WHOLE, Predictions
from voxage.evaluation.report.files import report_files, write_report
from voxage.evaluation.report.view import View
from voxage.evaluation.results import KIND, MEDIAN_BASELINE, write_results
from voxage.evaluation.store import check_writable, read_tables, write_predictions
from voxage.prediction.inputs import Request
from voxage.prediction.predictor import Prediction, Predictor

SYSTEM = "model"
PROBLEMS_SHOWN = 5
MOST_DEGRADED = 300


def evaluate_model(
    predictor: Predictor,
    test: LabelledSet,
    out: Path,
    unit: ExampleUnit = "speaker",
    nj: int | None = None,
    *,
    degraded: bool = False,
) -> View:
    """Write the predictions, results.tsv and the report to `out`, and print the main tables."""
    folder, results_path, page = out / "predictions", out / "results.tsv", out / "report.html"
    degradations = list(CONDITIONS) if degraded else []
    check_replaceable([results_path, *report_files(page)], KIND)
    check_writable(folder, [SYSTEM, MEDIAN_BASELINE], [WHOLE, *degradations])
    folder.mkdir(parents=True, exist_ok=True)

    groups, training = predictor.model.groups, predictor.model.training
    voices = voices_of(test.utterances)

    def predicted(label: str, asked: Sequence[Request]) -> Predictions:
        answers = []
        with progress(label, len(asked)) as show:
            for answer in predictor.predict_requests(asked, nj=nj):
                answers.append(answer)
                show(len(answers))
        table = _as_table(asked, answers, groups)
        return replace(table, speaker=np.array([voices[name] for name in table.speaker]))

    examples = [Request(*each) for each in group_examples(test.utterances, unit).items()]
    clean = predicted("predict", examples)
    unusable = _count_unusable(clean)
    found = {WHOLE: clean} | {
        name: predicted(name, _copies(examples, name)) for name in degradations
    }

    percentiles = training.age_percentiles or np.percentile(clean.age, PERCENTILES).tolist()
    tables = {(SYSTEM, condition): table for condition, table in found.items()}
    tables |= {(MEDIAN_BASELINE, c): median_baseline(t, percentiles) for c, t in found.items()}
    manifest = Manifest(
        corpus=test.name,
        synthetic=test.synthetic or training.synthetic,
        trained_on=f"{training.speakers:,} speakers ({training})",
        median_of="training" if training.age_percentiles else "test",
        group_edges=list(groups.edges),
        whole_years=groups.whole_years,
        example=unit,
        systems=[SystemInfo(name=SYSTEM, conditions=degradations)],
        sets={"test": SetSize(speakers=len(set(clean.speaker)), examples=len(examples))},
        notes=test.notes,
        dropped=dict(test.dropped),
        skipped_recordings={"test": unusable},
        setup=[("Example", EXAMPLE_MEANINGS[unit])],
    )
    write_predictions(folder, manifest, tables)
    view = View(manifest, results_of(manifest, read_tables(manifest, folder, tables), seed=0))
    write_results(results_path, view.results, manifest.corpus_label)
    write_report(view, folder, page)
    return view


def _count_unusable(table: Predictions) -> int:
    unusable = ~table.answered & (table.withheld == "")
    if unusable.all():
        notes = zip(table.id[:PROBLEMS_SHOWN], np.asarray(table.note), strict=False)
        problems = [f"{name}: {note}" for name, note in notes]
        raise VoxageError(listing(f"None of the {len(unusable)} examples can be used:", problems))
    return int(unusable.sum())


def _copies(examples: Sequence[Request], condition: str) -> list[Request]:
    """A sample of the examples, which is the same for every condition, as heard under one."""
    chosen = np.sort(np.random.default_rng(0).permutation(len(examples))[:MOST_DEGRADED])
    copies = []
    for number in chosen.tolist():
        example, degradation = examples[number], condition_degradation(condition, number)
        utterances = [
            replace(each, source=replace(each.source, degradation=degradation))
            for each in example.utterances
        ]
        copies.append(replace(example, utterances=utterances))
    return copies


def _as_table(
    asked: Sequence[Request], answers: Sequence[Prediction], groups: AgeGroups
) -> Predictions:
    def numbers(values: list) -> np.ndarray | None:
        array = np.array(values, dtype=float)
        return array if np.isfinite(array).any() else None

    labels = Predictions.of_examples(
        [each.id for each in asked], [each.utterances[0] for each in asked], groups
    )
    found: dict[str, Any] = {
        column: numbers([getattr(each, name) for each in answers])
        for column, name in zip(AGE_COLUMNS, ("age", "age_low", "age_high"), strict=True)
    }
    probabilities = numbers([list(map(each.probabilities.get, groups.names)) for each in answers])
    if found["predicted_age"] is None and probabilities is not None:
        index_of = {name: index for index, name in enumerate(groups.names)}
        decisions = [index_of.get(each.group or "", NO_GROUP) for each in answers]
        found["predicted_group"] = np.array(decisions)
    elif found["predicted_age"] is None:
        found["predicted_age"] = np.full(len(answers), np.nan)
    return replace(
        labels,
        speech_seconds=np.array([each.speech_seconds for each in answers], dtype=float),
        probabilities=probabilities,
        withheld=np.array(["yes" * each.withheld for each in answers]),
        note=np.array([each.note for each in answers]),
        **found,
    )
