#!/usr/bin/env python3
"""Write a data directory's MFCCs as a Kaldi archive, with an scp file beside it.

These are all the frames, not normalised. The speech marks go to <archive>_vad.ark.

Example:
  export_features.py --config exp/config.yaml data/train exp/features feats.ark
"""

from pathlib import Path

from voxage.base.command import run_main, step_parser


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory")
    parser.add_argument("features", type=Path, help="folder written by make_mfcc.py")
    parser.add_argument("archive", type=Path, help="ark file to write")
    args = parser.parse_args()

    from voxage.base.ownership import check_replaceable
    from voxage.data.exchange import EXPORT, archive_files, write_kaldi_archive
    from voxage.features.store import FeatureReader
    from voxage.stages.dataset import Dataset
    from voxage.stages.index import inherit, variants_of

    marks = args.archive.with_stem(f"{args.archive.stem}_vad")
    check_replaceable([*archive_files(args.archive), *archive_files(marks)], EXPORT)
    config = inherit(variants_of(args), args.features, "make_mfcc.py")["default"].config
    found = Dataset(args.data, config.data).feature_set(args.features, config.features)
    entries = sorted((each.id, each.entry) for stored in found.examples.values() for each in stored)
    with FeatureReader() as reader:
        write_kaldi_archive(args.archive, ((id_, reader.read(at).frames) for id_, at in entries))
        write_kaldi_archive(marks, ((id_, reader.read(at).speech) for id_, at in entries))


if __name__ == "__main__":
    run_main(main)
