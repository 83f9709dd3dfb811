#!/usr/bin/env python3
"""Take vectors from another tool, such as x-vectors, in place of features and embedders.

FILE is a Kaldi .scp or .ark, or an .npz with an array for each id, or with `ids` and one matrix.
Its ids are those of the utterances, or of the examples. No audio is read. The two folders are
then the inputs of train_systems.py and score.py.

Example:
  import_vectors.py data/train xvector.scp exp/embedders exp/vectors/train
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser


def main() -> None:
    parser = step_parser(__doc__)
    parser.add_argument("data", type=Path, help="data directory, which needs no wav.scp")
    parser.add_argument("file", type=Path, metavar="FILE", help="the vectors")
    parser.add_argument("embedders", type=Path, help="folder to note their kind in")
    parser.add_argument("vectors", type=Path, help="folder for this data directory's vectors")
    args = parser.parse_args()

    from voxage.stages.dataset import Dataset
    from voxage.stages.imported import ImportedVectors
    from voxage.stages.index import data_settings, variants_of

    variants = variants_of(args)
    dataset = Dataset(args.data, data_settings(variants), need_audio=False)
    ImportedVectors.read(args.file, dataset).write(variants, dataset, args.embedders, args.vectors)


if __name__ == "__main__":
    run_step(main)
