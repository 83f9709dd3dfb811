#!/usr/bin/env python3
"""Turn each example into one vector per embedder, such as a MAP supervector.

For training, crops of each example are embedded too, so that the model can score short audio.
For scoring, so are its single utterances and one crop of three seconds. Degraded copies for
training need --like, so that they are cut as their originals were.

Example:
  extract_vectors.py --for training data/train exp/features exp/embedders exp/vectors/train
"""

from pathlib import Path

from voxage.base.command import run_step, step_parser
from voxage.jobs.options import add_launch_options, launch_of


def main() -> None:
    parser = step_parser(__doc__)
    add_launch_options(parser)
    parser.add_argument("--for", dest="purpose", choices=["training", "scoring"], required=True)
    parser.add_argument("--like", type=Path, metavar="VECTORS", help="the originals' vectors")
    parser.add_argument("data", type=Path, help="data directory")
    parser.add_argument("features", type=Path, help="folder written by make_mfcc.py")
    parser.add_argument("embedders", type=Path, help="folder written by train_embedders.py")
    parser.add_argument("vectors", type=Path, help="folder for this data directory's vectors")
    args = parser.parse_args()

    from voxage.stages.dataset import Dataset
    from voxage.stages.index import data_settings, variants_of
    from voxage.stages.vectors import make_vectors

    variants, launch = variants_of(args), launch_of(args, args.vectors / "log")
    dataset = Dataset(args.data, data_settings(variants))
    make_vectors(
        variants,
        dataset,
        args.features,
        args.embedders,
        args.vectors,
        args.purpose,
        launch,
        args.like,
    )


if __name__ == "__main__":
    run_step(main, imports=["voxage.stages.vectors", "voxage.gmm.kernel", "voxage.features.pitch"])
