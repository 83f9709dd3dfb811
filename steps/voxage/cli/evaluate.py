"""Measure a model on a labelled table or Kaldi data directory.

It prints the main results, and writes predictions/, results.tsv, report.html, RESULTS.md and
figures/ to OUT. The figures are of what `voxage predict` answers, beside the training median.

Example:
  voxage evaluate exp/model.h5 new_clinic.csv results/new_clinic
"""

import argparse
from pathlib import Path

from voxage.base.errors import VoxageError
from voxage.jobs.options import job_count


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        type=Path,
        nargs="?",
        metavar="MODEL",
        help="a model.h5 (default: the general model)",
    )
    parser.add_argument("data", type=Path, metavar="DATA", help="a table or directory, with ages")
    parser.add_argument("out", type=Path, metavar="OUT", help="folder for the results")
    parser.add_argument(
        "--by",
        choices=["speaker", "recording", "utterance"],
        default="speaker",
        help="what gets one age (default: all of a speaker's speech at one age)",
    )
    parser.add_argument("--name", help="what the results call the corpus (default: from DATA)")
    parser.add_argument(
        "--degraded", action="store_true", help="also test in noise, in echo and by telephone"
    )
    parser.add_argument(
        "--no-range-check",
        dest="range_check",
        action="store_false",
        help="measure the ages that the range check would withhold, too",
    )
    parser.add_argument("--nj", type=job_count, metavar="N", help="threads (default: one per core)")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="a data.table setting"
    )


def run(args: argparse.Namespace) -> int:
    from dataclasses import replace

    import voxage
    from voxage.config import load_config
    from voxage.evaluation.from_audio import evaluate_model
    from voxage.evaluation.labelled import LabelledSet

    if args.model is None and args.data.suffix == ".h5":
        raise VoxageError(f"{args.data} is a model. Give DATA and OUT after it.")
    predictor = voxage.load(args.model, range_check=args.range_check)
    test = LabelledSet.read(args.data, load_config([], args.set).data)
    test = replace(test, name=args.name or test.name)
    if args.model and (training := _training_data(args.model)):
        test = test.unheard_by(training)
    evaluate_model(predictor, test, args.out, args.by, args.nj, degraded=args.degraded)
    return 0


def _training_data(model: Path) -> Path | None:
    """A model holds no ids, but one that is still in its work directory lies near its data."""
    for folder in model.resolve().parents:
        if folder.name == "exp" and (folder.parent / "data/train/wav.scp").is_file():
            return folder.parent / "data/train"
    return None
