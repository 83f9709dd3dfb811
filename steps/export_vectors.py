#!/usr/bin/env python3
"""Write the vectors of whole examples as a Kaldi archive, or as LIBSVM text labelled by age.

An output that ends in .ark is a Kaldi archive. The vectors of several embedders are concatenated.

Example:
  export_vectors.py --config exp/config.yaml data/train exp/embedders exp/vectors/train train.svm
"""

from pathlib import Path

from voxage.base.command import run_main, step_parser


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
    from voxage.embed.store import WHOLE, read_vectors
    from voxage.stages.index import variants_of
    from voxage.stages.vectors import stored_vectors

    variants, dataset, stored = stored_vectors(variants_of(args), args.data, args.vectors)
    if args.variant not in variants:
        advice = suggestion(args.variant, variants)
        raise VoxageError(f"No variant is named '{args.variant}'. {advice}")
    shards = [stored[name].shards for name in variants[args.variant].files.values()]
    table = read_vectors(shards, WHOLE)
    vectors = np.hstack(table.embedded.branches)
    if args.output.suffix == ".ark":
        write_kaldi_archive(args.output, zip(table.ids, vectors, strict=True))
    else:
        write_libsvm(args.output, table.ids, dataset.labels(table.ids).ages, vectors)


if __name__ == "__main__":
    run_main(main)
