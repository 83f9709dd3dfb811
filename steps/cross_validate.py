#!/usr/bin/env python3
"""Measure the systems by nested cross-validation, on the speakers of one data directory.

It trains all but the features again for each outer fold. The out-of-fold predictions go to
FOLDS/predictions, and every metric to FOLDS/results.tsv. It prints each system's MAE, its change in
percent from the first system's, and its mean EER, with 95% intervals by a bootstrap over speakers.

Examples:
  cross_validate.py --like exp/systems data/train exp/features exp/nested
  cross_validate.py --set 'reducers=[none, wppca]' data/all xvector.scp exp/nested
"""

import argparse
from pathlib import Path

from voxage.base.command import run_step, step_parser
from voxage.jobs.options import add_launch_options, job_count, launch_of


def main() -> None:
    args = arguments()

    from voxage.base.ownership import check_replaceable
    from voxage.config import BASE_VARIANT
    from voxage.evaluation.folds import summary_tsv
    from voxage.evaluation.results import KIND
    from voxage.stages import nested
    from voxage.stages.dataset import Dataset
    from voxage.stages.imported import ImportedVectors
    from voxage.stages.index import data_settings, variants_of
    from voxage.stages.results import make_results

    variants, launch = variants_of(args), launch_of(args, args.folds / "log")
    if args.like:
        variants = nested.variants_like(variants, args.like)
    is_imported = args.features.is_file()
    dataset, *copies = (
        path and Dataset(path, data_settings(variants), need_audio=not is_imported)
        for path in (args.data, args.degraded, args.degraded_test)
    )
    source: nested.FromFeatures | nested.FromImported
    if is_imported:
        source = nested.FromImported(ImportedVectors.read(args.features, dataset))
    else:
        ubms = nested.shared_ubms(dataset, *args.ubm) if args.ubm else None
        source = nested.FromFeatures(args.features, launch, ubms)
    run = nested.NestedRun(variants, dataset, source, args.folds, launch, *copies)
    if args.predictions:
        run.predict(args.repeats, args.predictions, args.like)
        return

    predictions, results = args.folds / "predictions", args.folds / "results.tsv"
    check_replaceable([results], KIND)
    run.predict(args.repeats, predictions, args.like)
    seed = variants[BASE_VARIANT].config.seed
    manifest = make_results(args.data, args.data, predictions, results, seed)
    print(summary_tsv(manifest, predictions, seed), end="")


def arguments() -> argparse.Namespace:
    parser = step_parser(__doc__)
    add_launch_options(parser)
    add = parser.add_argument
    add("--repeats", type=job_count, default=1, help="draws of the outer folds")
    add("--like", type=Path, metavar="SYSTEMS", help="use the settings that trained these systems")
    add("--ubm", type=Path, nargs=2, metavar=("DATA", "UBM"), help="keep it, if from other data")
    add("--degraded", type=Path, metavar="DATA", help="copies for training, with features")
    add("--degraded-test", type=Path, metavar="DATA", help="copies for testing, with features")
    add(
        "--predictions", type=Path, metavar="DIR", help="write them here, for evaluate.py, and stop"
    )
    add("data", type=Path, help="data directory, with ages")
    add("features", type=Path, help="folder written by make_mfcc.py, or a file of your own vectors")
    add("folds", type=Path, help="folder for the folds' models")
    return parser.parse_args()


if __name__ == "__main__":
    run_step(main)
