"""Predict ages for audio files, folders, tables or Kaldi data directories.

Rows are printed as they are made, and Ctrl-C keeps them.
Audio that cannot be used gets a row with a note and no age, and the exit status is then 1.

Example:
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
    from voxage.model.model import Model
    from voxage.prediction.predictor import Prediction


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a model.h5")
    parser.add_argument("inputs", nargs="+", metavar="INPUT")
    parser.add_argument(
        "--by",
        choices=["utterance", "recording", "speaker"],
        default="utterance",
        help="what gets one age; for audio files, each speaker has a folder",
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
    predictor = voxage.load(args.model, range_check=args.range_check)
    _check_limits(args.under, predictor.model)
    asked = requests(args.inputs, args.by, channel_number(args.channel), settings)
    all_ok, rows = True, RowWriter(args.format)
    try:
        with rows, progress("predict", len(asked)) as show:
            for prediction in predictor.predict_requests(asked, args.gender, args.nj):
                rows.write(_row(prediction, predictor.model, args.under))
                all_ok &= prediction.ok
                show(rows.count)
    except KeyboardInterrupt:
        say(f"Interrupted after {rows.count} of {len(asked)} rows.")
        os._exit(130)  # an ordinary exit would wait for the threads to finish their recordings
    return 0 if all_ok else 1


def _years(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not an age in years, such as 18")


def _check_limits(limits: list[float], model: "Model") -> None:
    from voxage.base.console import say

    if limits and not model.system.has_distribution:
        raise VoxageError("--under needs a distribution, which this model lacks. Train it again.")
    for limit in limits:
        if not model.training.youngest < limit <= model.training.oldest:
            say(
                f"Warning: the model knows only {model.training}, so p_under_{limit:g} is the same"
                " for everyone and says nothing of the speaker."
            )


def _row(prediction: "Prediction", model: "Model", limits: list[float]) -> dict[str, Any]:
    row = {
        "id": prediction.id,
        "age": _rounded(prediction.age, 2),
        "age_low": _rounded(prediction.age_low, 2),
        "age_high": _rounded(prediction.age_high, 2),
        "group": prediction.group,
        "speech_seconds": _rounded(prediction.speech_seconds, 2),
        "note": prediction.note,
    }
    if model.system.depends_on_gender:
        row["gender"] = prediction.gender
    if model.system.has_groups:
        for name in model.groups.names:
            row[f"p_{name}"] = _rounded(prediction.probabilities.get(name), 4)
    for limit in limits:
        under = float(prediction.distribution.under(limit)) if prediction.distribution else None
        row[f"p_under_{limit:g}"] = _rounded(under, 4)
    return row | {"trained_on": str(model.training)}


def _rounded(value: float | None, decimals: int) -> float | None:
    return None if value is None else round(float(value), decimals)
