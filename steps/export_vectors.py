#!/usr/bin/env python3
"""Write the vectors of whole examples as a Kaldi archive, or as LIBSVM text labelled by age.

An output that ends in .ark is a Kaldi archive. The vectors of several embedders are concatenated.

Example:
  export_vectors.py --config exp/config.yaml data/train exp/embedders exp/vectors/train train.svm
"""

from pathlib import Path

from voxage.base.command import run_main, step_parser
from voxage.config import config_of


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("--variant", default="default", help="whose embedders to export")
    parser.add_argument("data", type=Path, help="data directory")
    parser.add_argument("embedders", type=Path, help="folder written by train_embedders.py")
    parser.add_argument("vectors", type=Path, help="folder written by extract_vectors.py")
    parser.add_argument("output", type=Path, help="file to write")
    args = parser.parse_args()

    import numpy as np

    from voxage.base.errors import VoxageError, suggestion
    from voxage.data.exchange import write_kaldi_archive, write_libsvm
    from voxage.embed.store import WHOLE, read_view
    from voxage.stages.dataset import Dataset
    from voxage.stages.plan import Plan
    from voxage.stages.vectors import stored_vectors

    config = config_of(args)
    variants = {family.variant: family.branches for family in Plan(config).families}
    if args.variant not in variants:
        raise VoxageError(
            f"No variant is named '{args.variant}'. {suggestion(args.variant, variants)}"
        )
    dataset = Dataset(args.data, config.data)
    stored = [
        stored_vectors(each, dataset, args.embedders, args.vectors)
        for each in variants[args.variant]
    ]
    rows = read_view([each.shards for each in stored], WHOLE)
    vectors = np.hstack(rows.embedded.branches)
    if args.output.suffix == ".ark":
        write_kaldi_archive(args.output, zip(rows.ids, vectors, strict=True))
    else:
        write_libsvm(args.output, rows.ids, dataset.labels(rows.ids).ages, vectors)


if __name__ == "__main__":
    run_main(main)
