#!/usr/bin/env python3
"""Check that the test speakers are held out, and that the training labels suit the settings.

Example:
  check_sets.py --config conf/default.yaml data/train data/test
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("--ubm-data", type=Path, help="data directory to train the UBM on")
    parser.add_argument(
        "--record",
        type=Path,
        metavar="FILE",
        help="note here what passed, so that no audio is opened again until something changes",
    )
    parser.add_argument("train_data", type=Path, help="data directory to train on")
    parser.add_argument("test_data", type=Path, nargs="*", help="data directories to test on")
    args = parser.parse_args()

    from voxage.base.dry_run import DRY_RUN
    from voxage.base.fingerprint import fingerprint
    from voxage.base.ownership import write_own
    from voxage.config import config_of
    from voxage.stages.dataset import Dataset

    config, ubm = config_of(args), args.ubm_data or args.train_data
    paths = [args.train_data, ubm, *args.test_data]
    sets = {path: Dataset(path, config.data) for path in dict.fromkeys(paths)}
    contents = [(repr(each.utterances), list(each.keys.values())) for each in sets.values()]
    passed = f"{fingerprint(config, list(map(str, paths)), contents)}\n".encode()
    if args.record and args.record.is_file() and args.record.read_bytes() == passed:
        return

    from voxage.data.disjoint import check_speakers_named
    from voxage.stages.feasibility import check_sets

    train = sets[args.train_data]
    check_speakers_named(train.utterances, train.path, config.data.table.one_speaker_per_file)
    check_sets(config, train, sets[ubm], [sets[path] for path in args.test_data])
    if args.record and not DRY_RUN.get():
        write_own(args.record, passed, "record of checked sets")


if __name__ == "__main__":
    run_step(main)
