"""Predict ages for audio files, folders, tables or Kaldi data directories.

Without a MODEL, the general model is used. Its first use downloads 240 MB.
Rows are printed as they are made, and Ctrl-C keeps them.
Audio that cannot be used gets a row with a note and no age, and the exit status is then 1.

Example:
  voxage predict interview.mp3
  voxage predict exp/model.h5 child.wav recordings/
"""

import argparse
import math
import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voxage.base.errors import VoxageError
from voxage.data.utterance import GENDERS
from voxage.jobs.options import job_count

if TYPE_CHECKING:
    from voxage.prediction.predictor import Prediction, Predictor


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", nargs="?", metavar="MODEL", help="a model.h5; may be left out")
    parser.add_argument("inputs", nargs="+", metavar="INPUT")
    parser.add_argument(
        "--by",
        choices=["utterance", "recording", "speaker", "window"],
        default="utterance",
        help="what gets one age; for audio files, each speaker has a folder; a window is about 3 s",
    )
    parser.add_argument("--format", choices=["tsv", "json"], default="tsv")
    parser.add_argument(
        "--under",
        type=_years,
        action="append",
        default=[],
        metavar="AGE",
        help="add the column p_under_AGE; may be repeated",
    )
    parser.add_argument(
        "--no-range-check",
        dest="range_check",
        action="store_false",
        help="give an age even to a voice that is plainly outside the model's range",
    )
    parser.add_argument("--gender", choices=GENDERS, help="for speakers whose input gives none")
    parser.add_argument("--channel", metavar="A|B|N", help="the side of a call; N counts from 0")
    parser.add_argument("--nj", type=job_count, metavar="N", help="threads (default: one per core)")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a data.table setting"
    )


def run(args: argparse.Namespace) -> int:
    import voxage
    from voxage.base.console import progress, say
    from voxage.data.settings import DataSettings
    from voxage.prediction.inputs import channel_number, requests
    from voxage.prediction.output import RowWriter

    settings = DataSettings()
    if args.set:
        from voxage.config import load_config

        settings = load_config([], args.set).data
    model, inputs = _model_and_inputs([*filter(None, [args.model]), *args.inputs])
    by_window = args.by == "window"
    unit: Any = "utterance" if by_window else args.by
    asked = requests(inputs, unit, channel_number(args.channel), settings)
    predictor = voxage.load(model, range_check=args.range_check)
    _check_limits(args.under, predictor)
    all_ok, rows, begun = True, RowWriter(args.format), set()
    try:
        with rows, progress("predict", len(asked)) as show:
            for prediction in predictor.predict_requests(asked, args.gender, args.nj, by_window):
                rows.write(_row(prediction, predictor, args.under, by_window))
                all_ok &= prediction.ok
                begun.add(prediction.id if by_window else rows.count)
                show(len(begun))
    except KeyboardInterrupt:
        say(f"Interrupted after {len(begun)} of {len(asked)} {'inputs' if by_window else 'rows'}.")
        os._exit(130)  # an ordinary exit would wait for the threads to finish their recordings
    return 0 if all_ok else 1


def _model_and_inputs(arguments: list[str]) -> tuple[str | None, list[str]]:
    """A mistyped model must not leave its inputs to the general model."""
    from voxage.prediction.models import is_model

    first, *rest = arguments
    if misplaced := next((each for each in rest if each.lower().endswith(".h5")), None):
        raise VoxageError(f"{misplaced} is a model. Name one model, before the inputs.")
    if not is_model(first) and not (rest and not Path(first).exists() and not Path(first).suffix):
        return None, arguments
    if not rest:
        raise VoxageError(f"{first} is a model. Name some audio after it.")
    return first, rest


def _years(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not an age in years, such as 18")


def _check_limits(limits: list[float], predictor: "Predictor") -> None:
    from voxage.base.console import say

    model = predictor.model
    if limits and not model.has_distribution:
        raise VoxageError("--under needs a distribution, which this model lacks. Train it again.")
    for limit in limits:
        if not model.training.youngest < limit <= model.training.oldest:
            say(
                f"Warning: the model knows only {model.training}, so p_under_{limit:g} is the same"
                " for everyone and says nothing of the speaker."
            )


def _row(
    prediction: "Prediction", predictor: "Predictor", limits: list[float], by_window: bool
) -> dict[str, Any]:
    model, times = predictor.model, {"start": prediction.start, "end": prediction.end}
    row = {
        "id": prediction.id,
        **{name: _rounded(seconds, 2) for name, seconds in times.items() if by_window},
        "age": _rounded(prediction.age, 2),
        "age_low": _rounded(prediction.age_low, 2),
        "age_high": _rounded(prediction.age_high, 2),
        "group": prediction.group,
        "speech_seconds": _rounded(prediction.speech_seconds, 2),
        "note": prediction.note,
    }
    if model.gives_gender:
        row["gender"] = prediction.gender
    if model.has_groups:
        for name in model.groups.names:
            row[f"p_{name}"] = _rounded(prediction.probabilities.get(name), 4)
    for limit in limits:
        under = float(prediction.distribution.under(limit)) if prediction.distribution else None
        row[f"p_under_{limit:g}"] = _rounded(under, 4)
    return row | {"trained_on": str(model.training)}


def _rounded(value: float | None, decimals: int) -> float | None:
    return None if value is None else round(float(value), decimals)
